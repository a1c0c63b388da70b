#include "plugins/variant/realign/differences.h"

#include <memory>
#include <new>
#include <span>

extern "C" {
#include <wavefront/wavefront_align.h>
}

namespace zoo::variant {
namespace {

constexpr Position longest_chance_match = 7;
constexpr std::size_t least_replaced_edits = 6;

using GapAligner = std::unique_ptr<wavefront_aligner_t, decltype(&wavefront_aligner_delete)>;

/// A gap costs the less of 6 + 2n and 24 + n, and a mismatch 4.
GapAligner make_gap_aligner() {
  wavefront_aligner_attr_t attributes = wavefront_aligner_attr_default;
  attributes.distance_metric = gap_affine_2p;
  attributes.affine2p_penalties = {.match = 0,
                                   .mismatch = 4,
                                   .gap_opening1 = 6,
                                   .gap_extension1 = 2,
                                   .gap_opening2 = 24,
                                   .gap_extension2 = 1};
  attributes.heuristic.strategy = wf_heuristic_none;
  return {wavefront_aligner_new(&attributes), wavefront_aligner_delete};
}

/// A stretch that was replaced by unrelated bases matches them only by chance, between many small edits.
std::vector<Edit> join_replacements(std::span<const Edit> edits, const Bases& reference) {
  const auto end_of = [](const Edit& edit) { return edit.position + 1 + edit.allele.deleted; };
  std::vector<Edit> joined;
  for (auto first = edits.begin(), last = first; first != edits.end(); first = last) {
    for (++last; last != edits.end() && last->position - end_of(*(last - 1)) <= longest_chance_match;) ++last;
    const std::span run(first, last);
    if (run.size() < least_replaced_edits || std::ranges::none_of(run, &Allele::is_indel, &Edit::allele)) {
      joined.insert(joined.end(), first, last);
      continue;
    }
    const Position anchor = first->position - (first->allele.base == reference[first->position] ? 0 : 1);
    std::string bases;
    Position next = anchor;
    for (const Edit& edit : run) {
      bases += reference.slice({next, edit.position}) + edit.allele.base + edit.allele.inserted;
      next = end_of(edit);
    }
    joined.push_back({anchor, {bases[0], static_cast<std::int32_t>(next - anchor - 1), bases.substr(1)}});
  }
  return joined;
}

}  // namespace

std::vector<Edit> find_differences(std::string_view sequence, Interval span, const Bases& reference) {
  // The aligner opens a gap as late as it can, so it is given both from their ends.
  std::string pattern = reference.slice(span);
  std::ranges::reverse(pattern);
  const std::string text(sequence.rbegin(), sequence.rend());
  thread_local const GapAligner aligner = make_gap_aligner();
  if (wavefront_align(aligner.get(), pattern.data(), static_cast<int>(pattern.size()), text.data(),
                      static_cast<int>(text.size())) != 0) {
    throw std::bad_alloc();
  }
  const cigar_t& found = *aligner->cigar;

  Read whole{.bases = std::string(sequence), .qualities = std::vector<std::uint8_t>(sequence.size())};
  std::vector<CigarStep> cigar;
  for (int i = found.end_offset - 1; i >= found.begin_offset; --i) {
    const auto kind = static_cast<CigarStep::Kind>(found.operations[i] == 'X' ? 'M' : found.operations[i]);
    add_step(cigar, kind, 1);
  }
  whole.align(span.begin, std::move(cigar));
  whole.find_edits(reference, 0);
  return join_replacements(whole.edits, reference);
}

}  // namespace zoo::variant
