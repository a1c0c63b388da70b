#include "plugins/variant/sample.h"

#include <algorithm>

#include "plugins/variant/pileup/realigner.h"

namespace zoo::variant {
namespace {

// Windows start just behind the steps of a BAM index, so that with its margin each reads little that it
// drops.
constexpr Position window_size = 65'536;
constexpr Position window_offset = 1'024;
constexpr Position read_margin = 600;
constexpr Position site_margin = 200;
constexpr Position reference_margin = 2'500;

ReadOptions read_options(const Settings& settings) {
  ReadOptions options{.max_starts = static_cast<std::size_t>(settings.integer("reads.max_starts"))};
  if (settings.has("reads.sample")) options.sample = settings.text("reads.sample");
  if (settings.has("reads.default_quality")) {
    options.default_quality = static_cast<int>(settings.integer("reads.default_quality"));
  }
  return options;
}

}  // namespace

Sample::Sample(const Corpus& corpus, const Settings& settings)
    : _reference(corpus.at("reference")),
      _alignments(corpus.at("reads"), _reference, read_options(settings)),
      _is_long(settings.text("reads.type") == "auto" ? _alignments.has_long_reads()
                                                     : settings.text("reads.type") == "hifi"),
      _realigns(!_is_long && settings.boolean("reads.realign")),
      _min_mapping_quality(static_cast<int>(
          settings.optional_integer("reads.min_mapping_quality").value_or(_is_long ? 1 : 5))),
      _thresholds{.min_base_quality = static_cast<int>(settings.integer("reads.min_base_quality")),
                  .min_reads = static_cast<int>(settings.integer("candidates.min_reads")),
                  .lone_read_depth =
                      static_cast<int>(settings.optional_integer("candidates.lone_read_depth").value_or(0)),
                  .snp_fraction = settings.real("candidates.snp_fraction"),
                  .indel_fraction =
                      settings.optional_real("candidates.indel_fraction").value_or(_is_long ? 0.12 : 0.06)} {
  if (_is_long && settings.text("reads.type") == "auto") {
    inform(file_name(), " has long reads, so they are taken for PacBio HiFi (reads.type).");
  }
  if (corpus.contains("regions")) _regions.emplace(corpus.at("regions"), _reference.contigs());
  if (corpus.contains("truth")) {
    _truth = std::make_unique<Truth>(corpus.at("truth"), corpus.at("confident"), _reference,
                                     _regions ? &*_regions : nullptr, name());
  }
}

bool Sample::is_wanted(const std::string& contig, Position position) const {
  return !_regions || _regions->contain(contig, {position, position + 1});
}

std::vector<Locus> Sample::windows() const {
  std::vector<Locus> windows;
  for (const Contig& contig : _reference.contigs().list) {
    const bool is_asked_for = (_regions && !_regions->on(contig.name).empty()) ||
                              (!_regions && _truth && !_truth->confident().on(contig.name).empty());
    if (!_alignments.contigs().lengths.contains(contig.name)) {
      if (!is_asked_for) continue;
      warn(file_name(), " does not have the contig ", quote(contig.name), ", so nothing is called there.");
    }
    const auto cell_of = [](Position position) {
      return (position + window_size - window_offset) / window_size;
    };
    for (const Interval& region :
         _regions ? _regions->on(contig.name) : std::vector<Interval>{{0, contig.length}}) {
      for (Position begin = region.begin, end = 0; begin < region.end; begin = end) {
        end = std::min((cell_of(begin) * window_size) + window_offset, region.end);
        // An exome's many small regions share windows.
        if (!windows.empty() && windows.back().contig == contig.name &&
            cell_of(windows.back().span.begin) == cell_of(begin)) {
          windows.back().span.end = end;
        } else {
          windows.push_back({contig.name, {begin, end}});
        }
      }
    }
  }
  return windows;
}

std::vector<Read> Sample::fetch(const Locus& window, ReadCounts& counts) const {
  const auto is_counted = [&](Interval span) {
    return window.span.contains(_regions ? _regions->first_in(window.contig, span).value_or(-1) : span.begin);
  };
  return _alignments.fetch({window.contig, window.span.widened(read_margin)}, is_counted,
                           _min_mapping_quality, counts);
}

ReadCounts Sample::count_overlapping(const Locus& locus) const {
  ReadCounts counts;
  _alignments.fetch(locus, [](Interval) { return true; }, _min_mapping_quality, counts);
  return counts;
}

Evidence Sample::examine(const Locus& window, std::vector<Read> reads) const {
  Interval covered = window.span;
  for (const Read& read : reads) {
    covered = {std::min(covered.begin, read.span.begin), std::max(covered.end, read.span.end)};
  }
  Bases bases = _reference.fetch({window.contig, covered.widened(reference_margin)});
  for (Read& read : reads) read.find_edits(bases, _thresholds.min_base_quality);
  if (_realigns) realign(reads, bases, _thresholds.min_base_quality);

  Position longest = 0;
  for (const Read& read : reads) longest = std::max(longest, read.span.end - read.span.begin);
  AlleleCounts counts(reads, window.span.widened(site_margin), _thresholds.min_base_quality);
  std::vector<Candidate> candidates = find_candidates(window.contig, counts, bases, _thresholds);
  return {window, std::move(bases), std::move(reads), longest, std::move(counts), std::move(candidates)};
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
