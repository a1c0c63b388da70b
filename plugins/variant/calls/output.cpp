#include "plugins/variant/calls/output.h"

#include <utility>

#include "plugins/variant/settings.h"
#include "zoo/log.h"
#include "zoo/memory.h"

namespace zoo::variant {

CallSource::CallSource(const std::string& output_name, const Settings& settings) : _settings(settings) {
  const std::filesystem::path name = fold(output_name);
  is_gvcf = read_settings<CallSettings>(settings).writes_gvcf || name.native().ends_with(".g.vcf") ||
            name.native().ends_with(".g.bcf") || name.extension() == ".gvcf";
  if (is_gvcf && settings.has("call.sites")) {
    throw InputError(settings.locate("call.sites") +
                     ": a gVCF covers every position. Name the calls .vcf.gz.");
  }
  const std::array others{".bam", ".bed", ".bgz", ".cram", ".sam", ".tfrecord"};
  if (std::ranges::count(others, name.extension()) > 0) {
    throw InputError(cat("-o ", output_name,
                         ": name the calls .vcf, .vcf.gz, .g.vcf.gz, .bcf, .jsonl or .csv. For ",
                         "examples, use zoo export."));
  }
}

VcfHeader CallSource::header() const {
  VcfHeader header{contigs.list,
                   {sample_name},
                   {"##zoo_version=" + provenance.zoo_version, "##zoo_model=" + provenance.model,
                    "##zoo_weights=" + provenance.weights}};
  // Without its folder, which differs from one machine of a cluster to the next.
  const std::string reference = std::filesystem::path(contigs.file_name).filename();
  if (!reference.empty()) header.lines.push_back("##reference=" + reference);
  return header;
}

void CallSource::require_first() const {
  if (sample || caller) {
    throw InputError(
        "a VCF is made of one set of inputs. Repeat only --reads, for the lanes of one sample, or with "
        "--call.joint true for several samples.");
  }
}

void CallSource::begin(std::shared_ptr<const Sample> opened) {
  require_first();
  opened->require_all_contigs();
  contigs = opened->reference().contigs();
  sample_name = opened->name();
  sample = std::move(opened);
}

void CallSource::begin_records(const Contigs* known) {
  require_first();
  if (is_gvcf) throw InputError("a gVCF needs the reads, and examples hold only the candidates.");
  for (const Settings::Entry& entry : _settings.entries()) {
    const std::string& key = entry.setting.key;
    if (entry.origin.is_users() &&
        (key.starts_with("reads.") || key.starts_with("regions.") || key.starts_with("candidates.")) &&
        key != "reads.sample") {
      throw InputError(_settings.locate(key) + ": has no effect on examples, which are already made.");
    }
  }
  if (known != nullptr) contigs = *known;
  caller = std::make_unique<Caller>(_settings, known);
}

void VcfOutput::write(const std::any& result) {
  if (const auto* window = std::any_cast<WindowCalls>(&result)) {
    _counts.merge(window->counts);
    ++_windows;
    // Nothing is written while there is nothing to say, so an early error leaves standard output empty.
    if (!_vcf && window->calls.empty() && window->blocks.empty()) return;
    if (!_vcf) _vcf = std::make_unique<VcfWriter>(_to, _source.header());
    _vcf->write(window->window.contig, window->calls, window->blocks);
    return;
  }
  for (const Record& record : std::any_cast<const std::vector<Record>&>(result)) hold(record);
}

void VcfOutput::hold(const Record& record) {
  const Site& site = record.example.site;
  if (!_source.contigs.lengths.contains(site.contig)) {
    if (!_source.contigs.file_name.empty()) {
      throw InputError(_source.contigs.explain_missing(site.contig, "an example"));
    }
    _source.contigs.add(site.contig, 0);
  }
  if (!_held.empty() && record.sample_name != _source.sample_name) {
    throw InputError(cat("the examples are of several samples: ", quote(_source.sample_name), " and ",
                         quote(record.sample_name), '.'));
  }
  if (_settings.has("reads.sample") && !record.sample_name.empty() &&
      record.sample_name != _settings.text("reads.sample")) {
    throw InputError(cat(_settings.locate("reads.sample"), ": the examples are of ",
                         quote(record.sample_name),
                         ". To rename a sample, use bcftools reheader on the calls."));
  }
  _source.sample_name = record.sample_name;
  if (_held[site.contig].size() % 4096 == 0) require_memory(std::size_t{2} << 20U);
  HeldSite& held = _held[site.contig][{site.position, site.alleles}];
  held.site = site;
  held.images.push_back({record.example.asked, record.probabilities.value_or(CopyProbabilities())});
  held.is_deepvariants = record.shape[0] == 0 && !_settings.entry("call.merge").origin.is_users();
}

void VcfOutput::write_held() {
  for (const std::string& contig : _settings.list("call.haploid_contigs")) {
    if (_source.contigs.lengths.contains(contig)) continue;
    const std::string place = _settings.locate("call.haploid_contigs");
    if (const std::optional<std::string> twin = _source.contigs.twin_of(contig)) {
      throw InputError(
          cat(place, ": the examples name the contig ", quote(*twin), ", not ", quote(contig), '.'));
    }
    warn(place, ": no example is on ", quote(contig), '.');
  }
  for (const Contig& contig : _source.contigs.list) {
    std::vector<Call> calls;
    require_memory(_held[contig.name].size() * 2 * sizeof(Call));
    for (const auto& [key, held] : _held[contig.name]) {
      if (held.images.size() < allele_sets(held.site).size()) {
        throw InputError(cat("some examples of the site ", contig.name, ':', key.first + 1,
                             " are missing. Are all shards given?"));
      }
      calls.push_back(
          (*_source.caller)(held.site, held.images,
                            held.is_deepvariants ? std::optional(MergeRule::DeepVariant) : std::nullopt));
    }
    resolve_overlaps(calls);
    _vcf->write(contig.name, calls);
  }
}

void VcfOutput::finish() {
  if (!_source.sample && !_source.caller) examples_of({}, false);  // Says what is missing.
  if (_source.sample) {
    _counts.report(_source.sample->file_name(), _source.sample->is_whole() && !_settings.has("call.sites") &&
                                                    _windows == _source.sample->windows().size());
  }
  if (_source.caller && _settings.has("reads.sample")) _source.sample_name = _settings.text("reads.sample");
  if (!_vcf) _vcf = std::make_unique<VcfWriter>(_to, _source.header());
  if (_source.caller) write_held();
  _vcf->finish();
}

std::string VcfOutput::describe(std::int64_t /*items*/) const {
  return _vcf ? _vcf->describe() : "nothing";
}

void VcfOutput::published(const std::filesystem::path& file) {
  index_vcf(file, _source.contigs.list);
}

}  // namespace zoo::variant
