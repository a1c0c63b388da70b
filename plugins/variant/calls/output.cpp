#include "plugins/variant/calls/output.h"

#include <utility>

#include "zoo/log.h"
#include "zoo/memory.h"

namespace zoo::variant {
namespace {

CallFormat format_of(const Destination& destination, const Settings& settings) {
  const std::filesystem::path name = fold(destination.name);
  const bool is_gvcf =
      settings.boolean("call.gvcf") || name.native().ends_with(".g.vcf") || name.extension() == ".gvcf";
  const bool is_json = destination.extension == ".jsonl";
  const std::array others{".bam", ".bed", ".bgz", ".cram", ".sam", ".tfrecord"};
  if (std::ranges::count(others, name.extension()) > 0) {
    throw InputError(cat("-o ", destination.name,
                         ": name the calls .vcf, .vcf.gz, .g.vcf.gz, .jsonl or .csv. For ",
                         "examples, use zoo export."));
  }
  if (is_json && is_gvcf) throw InputError(settings.locate("call.gvcf") + ": a gVCF is written only as VCF.");
  if (is_json) return CallFormat::JsonLines;
  return is_gvcf ? CallFormat::Gvcf : CallFormat::Vcf;
}

}  // namespace

VcfOutput::VcfOutput(const Destination& destination, const Settings& settings)
    : _out(destination.stream), _settings(settings), _format(format_of(destination, settings)) {}

void VcfOutput::require_first() {
  if (std::exchange(_has_begun, true)) {
    throw InputError("a VCF holds one sample here. Call each by itself, and join them with bcftools merge.");
  }
}

void VcfOutput::begin(std::shared_ptr<const Sample> sample) {
  require_first();
  sample->require_all_contigs();
  _contigs = sample->reference().contigs();
  _sample_name = sample->name();
  _sample = std::move(sample);
}

void VcfOutput::begin_records(const Contigs* contigs) {
  require_first();
  if (is_gvcf()) throw InputError("a gVCF needs the reads, and examples hold only the candidates.");
  for (const Settings::Entry& entry : _settings.entries()) {
    const std::string& key = entry.setting.key;
    if (entry.origin.is_users() && (key.starts_with("reads.") || key.starts_with("candidates.")) &&
        key != "reads.sample") {
      throw InputError(_settings.locate(key) + ": has no effect on examples, which are already made.");
    }
  }
  if (contigs != nullptr) _contigs = *contigs;
  _caller = std::make_unique<Caller>(_settings, contigs);
}

void VcfOutput::write(const std::any& result) {
  if (const auto* window = std::any_cast<WindowCalls>(&result)) {
    _counts.merge(window->counts);
    ++_windows;
    // Nothing is written while there is nothing to say, so an early error leaves standard output empty.
    if (!_vcf && window->calls.empty() && window->blocks.empty()) return;
    if (!_vcf) _vcf = std::make_unique<VcfWriter>(_out, _format, _sample_name, _contigs.list);
    _vcf->write(window->window.contig, window->calls, window->blocks);
    return;
  }
  for (const Record& record : std::any_cast<const std::vector<Record>&>(result)) hold(record);
}

void VcfOutput::hold(const Record& record) {
  const Site& site = record.example.site;
  if (!_contigs.lengths.contains(site.contig)) {
    if (!_contigs.file_name.empty()) throw InputError(_contigs.explain_missing(site.contig, "an example"));
    _contigs.add(site.contig, 0);
  }
  if (!_held.empty() && record.sample_name != _sample_name) {
    throw InputError(cat("the examples are of several samples: ", quote(_sample_name), " and ",
                         quote(record.sample_name), '.'));
  }
  if (_settings.has("reads.sample") && !record.sample_name.empty() &&
      record.sample_name != _settings.text("reads.sample")) {
    throw InputError(cat(_settings.locate("reads.sample"), ": the examples are of ",
                         quote(record.sample_name),
                         ". To rename a sample, use bcftools reheader on the calls."));
  }
  _sample_name = record.sample_name;
  if (_held[site.contig].size() % 4096 == 0) require_memory(std::size_t{2} << 20U);
  HeldSite& held = _held[site.contig][{site.position, site.alleles}];
  held.site = site;
  held.images.push_back({record.example.asked, record.probabilities.value_or(CopyProbabilities())});
  held.is_deepvariants = record.shape[0] == 0 && !_settings.entry("call.merge").origin.is_users();
}

void VcfOutput::write_held() {
  for (const std::string& contig : _settings.list("call.haploid_contigs")) {
    if (_contigs.lengths.contains(contig)) continue;
    const std::string place = _settings.locate("call.haploid_contigs");
    if (const std::optional<std::string> twin = _contigs.twin_of(contig)) {
      throw InputError(
          cat(place, ": the examples name the contig ", quote(*twin), ", not ", quote(contig), '.'));
    }
    warn(place, ": no example is on ", quote(contig), '.');
  }
  for (const Contig& contig : _contigs.list) {
    std::vector<Call> calls;
    require_memory(_held[contig.name].size() * 2 * sizeof(Call));
    for (const auto& [key, held] : _held[contig.name]) {
      if (held.images.size() < allele_sets(held.site).size()) {
        throw InputError(cat("some examples of the site ", contig.name, ':', key.first + 1,
                             " are missing. Are all shards given?"));
      }
      calls.push_back(
          (*_caller)(held.site, held.images,
                     held.is_deepvariants ? std::optional(MergeRule::DeepVariant) : std::nullopt));
    }
    resolve_overlaps(calls);
    _vcf->write(contig.name, calls);
  }
}

void VcfOutput::finish() {
  if (!_has_begun) examples_of({}, false);  // Says what is missing.
  if (_sample) {
    _counts.report(_sample->file_name(), _sample->is_whole() && _windows == _sample->windows().size());
  }
  if (_caller && _settings.has("reads.sample")) _sample_name = _settings.text("reads.sample");
  if (!_vcf) _vcf = std::make_unique<VcfWriter>(_out, _format, _sample_name, _contigs.list);
  if (_caller) write_held();
}

std::string VcfOutput::describe(std::int64_t /*items*/) const {
  return _vcf ? _vcf->describe() : "nothing";
}

void VcfOutput::published(const std::filesystem::path& file) {
  if (file.extension() == ".gz" && _format != CallFormat::JsonLines) index_vcf(file, _contigs.list);
}

}  // namespace zoo::variant
