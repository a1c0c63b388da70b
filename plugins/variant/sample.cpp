#include "plugins/variant/sample.h"

#include <algorithm>

#include "plugins/variant/genome/region_file.h"
#include "plugins/variant/genome/windows.h"
#include "plugins/variant/phasing/tagging.h"
#include "plugins/variant/realign/realigner.h"
#include "zoo/input_parts.h"
#include "zoo/log.h"

namespace zoo::variant {
namespace {

constexpr Position read_margin = 600;
constexpr Position site_margin = 200;
constexpr Position reference_margin = 2'500;
/// A contig's checksum is worth taking if it is no longer than this, or than a tenth of its reads' bases.
constexpr double cheap_md5_length = 5e6;

/// A deletion that crosses an edge of the window ties together all that lies along it.
Interval sites_around(const Pile& pile) {
  Interval sites = pile.sites;
  for (const Read& read : pile.reads) {
    for (const Edit& edit : read.edits) {
      const Interval deletion{edit.position, edit.position + 1 + edit.allele.deleted};
      if (edit.allele.deleted > 0 && deletion.overlaps(pile.window.span)) sites = sites.hull(deletion);
    }
  }
  return sites.within(pile.window.span.widened(window_size));
}

}  // namespace

Sample::Sample(const Corpus& corpus, const SampleSettings& settings, const std::optional<Regions>& regions)
    : _reference(corpus.at("reference")),
      _alignments(parts_of(corpus, "reads"), _reference, settings.reads),
      _survey(_alignments, _reference),
      _name(_alignments.sample_name().value_or(corpus.at("reads").path.stem().native())),
      _is_long(settings.read_type.value_or(_survey.type()) != ReadType::Short),
      _realigns(!_is_long && settings.realigns),
      _limits{.min_mapping_quality = settings.min_mapping_quality.value_or(
                  usual_thresholds(settings.read_type.value_or(_survey.type())).min_mapping_quality),
              .min_base_quality = settings.thresholds.min_base_quality,
              .max_depth = static_cast<std::size_t>(
                  settings.max_starts * std::clamp<Position>(_survey.read_length, 100, 100'000) / 100)},
      _thresholds(settings.thresholds) {
  _thresholds.indel_fraction = settings.indel_fraction.value_or(
      usual_thresholds(settings.read_type.value_or(_survey.type())).indel_fraction);
  if (!_alignments.sample_name()) {
    warn(file_name(), " names no sample, so it is called ", quote(_name), ". Name it with --reads.sample.");
  }
  _scope = _regions = regions ? regions : regions_of(corpus, _reference.contigs(), settings.padding);
  if (corpus.contains("truth")) {
    _truth = std::make_unique<Truth>(
        corpus.at("truth"), corpus.at("confident"), _reference, _regions ? &*_regions : nullptr,
        SampleChoice{file_name(), _alignments.sample_name(), settings.truth_samples});
    _scope = _regions ? _regions->shared_with(_truth->confident()) : _truth->confident();
  }
  plan_windows();
}

void Sample::plan_windows() {
  for (const Contig& contig : _reference.contigs().list) {
    const bool is_in_header = _alignments.contigs().lengths.contains(contig.name);
    if (_regions && !is_in_header && !_regions->on(contig.name).empty()) {
      throw InputError(cat("the regions include the contig ", quote(contig.name), ", which ", file_name(),
                           " does not have. Leave it out, or give reads that were aligned to all of ",
                           _reference.file().name, '.'));
    }
    if (_scope ? _scope->on(contig.name).empty() : !is_in_header) continue;
    // Without reads there is nothing to label, and its true variants count as missed.
    if (_truth && _scope && _alignments.facts(contig.name).reads > 0) {
      _truth->require_contig(contig.name, _scope->bases_on(contig.name));
    }
    add_windows(contig);
  }
}

void Sample::add_windows(const Contig& contig) {
  for (const Interval& span : windows_of(contig, _regions ? &*_regions : nullptr)) {
    if (_scope && !_scope->first_in(contig.name, span.widened(site_margin))) continue;
    _first_windows.try_emplace(contig.name, span.begin);
    _windows.push_back({contig.name, span});
  }
}

bool Sample::is_wanted(const std::string& contig, Position position) const {
  return !_regions || _regions->contain(contig, {position, position + 1});
}

std::optional<Position> Sample::first_wanted(const Locus& locus) const {
  if (locus.span.length() <= 0) return std::nullopt;
  return _regions ? _regions->first_in(locus.contig, locus.span) : locus.span.begin;
}

void Sample::require_all_contigs() const {
  for (const Contig& contig : _alignments.contigs().list) {
    if (_reference.contigs().lengths.contains(contig.name) || _alignments.facts(contig.name).reads == 0 ||
        (_scope && _scope->on(contig.name).empty())) {
      continue;
    }
    throw InputError(
        cat(file_name(), " has reads on the contig ", quote(contig.name), ", which ", _reference.file().name,
            " does not have. Give the reference that the reads were aligned to, or regions without it."));
  }
}

void Sample::compare_md5(const std::string& contig) const {
  const auto [reads, stated] = _alignments.facts(contig);
  const auto length = static_cast<double>(_reference.contigs().lengths.at(contig));
  const double share = _scope ? static_cast<double>(_scope->bases_on(contig)) / length : 1;
  const double read_bases = share * static_cast<double>(reads * _survey.read_length);
  if (stated.empty() || reads == 0 || length > std::max(cheap_md5_length, read_bases / 10)) return;
  if (const std::string found = _reference.md5(contig); found != stated) {
    throw InputError(cat("the contig ", quote(contig), " has the checksum (M5) ", quote(stated), " in ",
                         file_name(), " and ", quote(found), " in ", _reference.file().name,
                         ". Give the reference that the reads were aligned to."));
  }
}

Pile Sample::fetch(const Locus& window, ReadCounts& counts) const {
  // What is done once falls to one window, so that threads and shards share it.
  if (window.span.begin == _first_windows.at(window.contig)) compare_md5(window.contig);
  if (is_whole() && window.contig == _windows.back().contig && window.span == _windows.back().span) {
    counts[Omission::Unmapped] += _alignments.count_unplaced();
  }
  Pile pile = fetch_around(window, window.span.widened(site_margin), counts);
  const Interval sites = sites_around(pile);
  if (sites == pile.sites) return pile;
  pile = {};
  ReadCounts counted_before;
  return fetch_around(window, sites, counted_before);
}

Pile Sample::fetch_around(const Locus& window, Interval sites, ReadCounts& counts) const {
  const auto is_counted = [&](Interval span) {
    return window.span.contains(_scope ? _scope->first_in(window.contig, span).value_or(-1) : span.begin);
  };
  Pile pile{.window = window,
            .sites = sites,
            .reads = _alignments.fetch({window.contig, sites.widened(read_margin - site_margin)}, _limits,
                                       is_counted, counts)};
  if (pile.reads.empty()) return pile;
  Interval covered = sites;
  for (const Read& read : pile.reads) covered = covered.hull(read.span);
  pile.reference = _reference.fetch({window.contig, covered.widened(reference_margin)});
  std::erase_if(pile.reads, [&](const Read& read) {
    for (Position position = read.span.begin; position < read.span.end; ++position) {
      if (pile.reference[position] != 'N') return false;
    }
    if (is_counted(read.span)) counts.take_back(Omission::UnknownReference);
    return true;
  });
  for (Read& read : pile.reads) read.find_edits(pile.reference, _thresholds.min_base_quality);
  check_alignment(pile.reads, window.contig, file_name(), _reference.file().name);
  return pile;
}

ReadCounts Sample::count_overlapping(const Locus& locus) const {
  ReadCounts counts;
  _alignments.fetch(locus, _limits, [](Interval) { return true; }, counts);
  return counts;
}

Evidence Sample::examine(Pile pile) const {
  if (pile.reads.empty()) pile.reference = _reference.fetch(pile.window);
  if (_realigns) realign(pile.reads, pile.reference, _thresholds.min_base_quality);
  if (_is_long) tag_haplotypes(pile.reads, pile.reference);
  Position longest = 0;
  for (const Read& read : pile.reads) longest = std::max(longest, read.span.length());
  AlleleCounts counts(pile.reads, pile.sites, _thresholds.min_base_quality);
  std::vector<Candidate> candidates =
      find_candidates(pile.window.contig, counts, pile.reference, _thresholds);
  return {std::move(pile.window), std::move(pile.reference), std::move(pile.reads), longest,
          std::move(counts),      std::move(candidates)};
}

Painter Sample::painter(const Evidence& evidence, const Candidate& candidate,
                        const ImageFormat& format) const {
  return {candidate,          evidence.reads, evidence.longest_read,
          evidence.reference, format,         _thresholds.min_base_quality};
}

std::optional<InputFile> examples_of(const Corpus& corpus, bool needs_labels) {
  const auto reads = corpus.find("reads");
  const bool is_unnamed = reads != corpus.end() &&
                          (reads->second.path.filename().native().find(".tfrecord") != std::string::npos ||
                           reads->second.path.extension() == ".pbtxt");
  if (corpus.contains("examples") || is_unnamed) {
    if (is_unnamed && parts_of(corpus, "reads").size() > 1) {
      throw InputError("several files of examples are given as one input: a pattern, or NAME@COUNT.");
    }
    for (const char* other : {"reads", "truth", "confident", "regions"}) {
      if (!corpus.contains(other) || (other == std::string_view("reads") && !corpus.contains("examples"))) {
        continue;
      }
      throw InputError(cat("the input '", other,
                           "' has no effect beside examples, which are already chosen and labelled."));
    }
    return corpus.at(is_unnamed ? "reads" : "examples");
  }
  std::vector<std::string> missing;
  for (const std::string name : {"reads", "reference", "truth", "confident"}) {
    const bool is_label = name == "truth" || name == "confident";
    const bool is_needed =
        !is_label || needs_labels || corpus.contains("truth") || corpus.contains("confident");
    if (is_needed && !corpus.contains(name)) missing.push_back(quote(name));
  }
  if (missing.empty()) return std::nullopt;
  throw InputError(cat("missing ", missing.size() == 1 ? "input: " : "inputs: ", join(missing),
                       ". Give reads (BAM or CRAM) and a reference (FASTA)",
                       needs_labels ? " with truth (VCF) and confident (BED)" : "",
                       ", or DeepVariant's examples."));
}

}  // namespace zoo::variant
