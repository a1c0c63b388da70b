#include "plugins/variant/pileup/candidates.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace zoo::variant {
namespace {

/// The images of a site grow with the square of this, and a diploid sample has two at most.
constexpr std::size_t max_alternatives = 4;

Candidate make_candidate(const std::string& contig, std::vector<AlleleCounts::Seen> passing,
                         const AlleleCounts& counts, const Bases& reference) {
  std::ranges::stable_sort(passing, std::greater(), &AlleleCounts::Seen::reads);
  passing.resize(std::min(passing.size(), max_alternatives));
  const Position position = passing[0].position;
  Position end = position + 1;
  for (const auto& seen : passing) end = std::max(end, position + 1 + seen.allele.deleted);
  const auto spell = [&](const AlleleCounts::Seen& seen) {
    return seen.allele.base + seen.allele.inserted +
           reference.slice({position + 1 + seen.allele.deleted, end});
  };
  std::ranges::sort(passing, {}, spell);

  Candidate candidate{{contig,
                       position,
                       {reference.slice({position, end})},
                       {counts.reference_reads(position)},
                       counts.depth(position)}};
  for (const auto& seen : passing) {
    if (std::ranges::count(candidate.site.alleles, spell(seen)) > 0) {
      continue;  // An indel that undoes itself.
    }
    candidate.site.alleles.push_back(spell(seen));
    candidate.site.counts.push_back(seen.reads);
    candidate.alternatives.push_back(seen.allele);
    candidate.reach =
        std::max(candidate.reach, reach_of(position, seen.allele, reference) - seen.allele.deleted);
  }
  return candidate;
}

}  // namespace

AlleleCounts::AlleleCounts(std::span<const Read> reads, Interval span, int min_base_quality)
    : _span(span), _depths(span.length()), _deletions(span.length()) {
  std::vector<const Edit*> edits;
  for (const Read& read : reads) {
    if (!read.span.overlaps(span)) continue;
    const auto add_bases = [&](Interval part, int weight) {
      read.walk([&](const CigarStep& step, Position position, std::int64_t index) {
        const auto [begin, end] = part.within({position, position + step.length});
        if (step.kind != CigarStep::Kind::Match || begin >= end) return;
        int* __restrict depths = &_depths[begin - span.begin];
        const std::uint8_t* __restrict qualities = &read.qualities[index + begin - position];
        for (Position i = 0; i < end - begin; ++i) {
          depths[i] += std::cmp_greater_equal(qualities[i], min_base_quality) ? weight : 0;
        }
      });
    };
    add_bases(span, 1);
    for (const Interval& part : read.muted) add_bases(part.within(span), -1);
    // A read with an edit counts by that edit, whatever its base there.
    for (const Edit& edit : read.edits) {
      const Interval deleted = span.within({edit.position + 1, edit.position + 1 + edit.allele.deleted});
      for (Position position = deleted.begin; edit.is_usable && position < deleted.end; ++position) {
        _deletions[position - span.begin] += read.counts_at(position) ? 1 : 0;
      }
      if (!span.contains(edit.position) || !read.counts_at(edit.position)) continue;
      _depths[edit.position - span.begin] -= read.quality_at(edit.position) >= min_base_quality ? 1 : 0;
      if (edit.is_usable) edits.push_back(&edit);
    }
  }
  _matches = _depths;
  std::ranges::sort(edits, {}, [](const Edit* edit) { return std::tie(edit->position, edit->allele); });
  for (const Edit* edit : edits) {
    if (_seen.empty() || _seen.back().position != edit->position || _seen.back().allele != edit->allele) {
      _seen.push_back({edit->position, edit->allele, 0});
    }
    ++_seen.back().reads;
    ++_depths[edit->position - span.begin];
  }
}

std::span<const AlleleCounts::Seen> AlleleCounts::alleles(Interval span) const {
  return {std::ranges::lower_bound(_seen, span.begin, {}, &Seen::position),
          std::ranges::lower_bound(_seen, span.end, {}, &Seen::position)};
}

const char* failed_threshold(const AlleleCounts::Seen& seen, int depth, const CandidateOptions& options) {
  if (seen.reads < options.min_reads && depth > options.lone_read_depth) return "candidates.min_reads";
  const bool is_indel = seen.allele.is_indel();
  if (seen.reads >= ((is_indel ? options.indel_fraction : options.snp_fraction) * depth) - 1e-9) {
    return nullptr;
  }
  return is_indel ? "candidates.indel_fraction" : "candidates.snp_fraction";
}

std::vector<Candidate> find_candidates(const std::string& contig, const AlleleCounts& counts,
                                       const Bases& reference, const CandidateOptions& options,
                                       std::span<const Edit> given) {
  const auto is_given = [&](const AlleleCounts::Seen& seen) {
    return std::ranges::count(std::ranges::equal_range(given, seen.position, {}, &Edit::position),
                              seen.allele, &Edit::allele) > 0;
  };
  std::vector<Candidate> candidates;
  std::vector<AlleleCounts::Seen> passing;
  const std::span<const AlleleCounts::Seen> all = counts.alleles(counts.span());
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Position position = all[i].position;
    // A read may hang over its contig's end.
    if ((failed_threshold(all[i], counts.depth(position), options) == nullptr || is_given(all[i])) &&
        reference.span().contains(position + all[i].allele.deleted)) {
      passing.push_back(all[i]);
    }
    if (passing.empty() || (i + 1 < all.size() && all[i + 1].position == position)) continue;
    Candidate candidate = make_candidate(contig, std::exchange(passing, {}), counts, reference);
    if (!candidate.alternatives.empty()) candidates.push_back(std::move(candidate));
  }
  return candidates;
}

}  // namespace zoo::variant
