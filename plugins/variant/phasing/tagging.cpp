#include "plugins/variant/phasing/tagging.h"

#include <algorithm>
#include <utility>

#include "plugins/variant/phasing/blocks.h"

namespace zoo::variant {
namespace {

// Each of a marker's two alleles needs both.
constexpr std::int64_t least_marker_reads = 3;
constexpr double least_marker_share = 0.2;

std::vector<Marker> likely_markers(std::span<const Read> reads, const Bases& reference) {
  std::vector<std::pair<Position, char>> snps;
  std::vector<Position> begins;
  std::vector<Position> ends;
  for (const Read& read : reads) {
    begins.push_back(read.span.begin);
    ends.push_back(read.span.end);
    for (const Edit& edit : read.edits) {
      if (edit.is_usable && !edit.allele.is_indel()) snps.emplace_back(edit.position, edit.allele.base);
    }
  }
  std::ranges::sort(snps);
  std::ranges::sort(begins);
  std::ranges::sort(ends);

  std::vector<Marker> markers;
  for (auto first = snps.begin(), next = first; first != snps.end(); first = next) {
    next = std::find_if(first, snps.end(), [&](const auto& snp) { return snp != *first; });
    const auto [position, base] = *first;
    const std::int64_t count = next - first;
    if (count < least_marker_reads || (!markers.empty() && markers.back().position() == position)) continue;
    const std::int64_t depth = (std::ranges::upper_bound(begins, position) - begins.begin()) -
                               (std::ranges::upper_bound(ends, position) - ends.begin());
    const std::int64_t fewer = std::min(count, depth - count);
    if (fewer >= least_marker_reads &&
        static_cast<double>(fewer) >= least_marker_share * static_cast<double>(depth)) {
      markers.push_back(
          {{position, position + 1}, {std::string(1, reference[position]), std::string(1, base)}, reference});
    }
  }
  return markers;
}

}  // namespace

void tag_haplotypes(std::span<Read> reads, const Bases& reference) {
  PhaseBlocks blocks;
  blocks.add(find_fragments(reads, likely_markers(reads, reference), reference));
  const Fragments fragments = blocks.settle(PhaseBlocks::contig_end).fragments;
  for (Read& read : reads) {
    const auto found = fragments.find(fragment_key(read.name));
    read.haplotype = found == fragments.end() ? 0 : found->second.haplotype();
  }
}

}  // namespace zoo::variant
