#include "plugins/variant/calls/reference_blocks.h"

#include <algorithm>
#include <cmath>

#include "plugins/variant/calls/call.h"

namespace zoo::variant {
namespace {

constexpr double error_rate = 0.001;
constexpr int max_block_quality = 50;
constexpr int quality_bin = 5;
/// Where a bin starts. In a diploid it takes four reads, all like the reference.
constexpr int least_block_quality = 11;
constexpr int max_counted_depth = 100;
constexpr double impossible_log = -1000;

ReferenceBlock judge(int matches, int depth, int ploidy) {
  if (depth == 0) return {.ploidy = ploidy};
  const double right = std::log10(1 - error_rate);
  const double wrong = std::log10(error_rate);
  const int others = depth - matches;
  const std::array logs{(matches * right) + (others * wrong),
                        ploidy == 2 ? depth * std::log10(0.5) : impossible_log,
                        (matches * wrong) + (others * right)};
  const double best = std::ranges::max(logs);
  ReferenceBlock block{.copies = static_cast<int>(std::ranges::find(logs, best) - logs.begin()),
                       .ploidy = ploidy};
  double sum = 0;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    sum += std::pow(10, logs[i] - best);
    block.likelihoods[i] = static_cast<int>(-10 * (logs[i] - best));
  }
  block.genotype_quality =
      std::min(static_cast<int>(phred(1 - (std::pow(10, logs[0] - best) / sum))), max_block_quality);
  return block;
}

/// By depth, then by matches.
std::vector<std::vector<ReferenceBlock>> verdicts_of(int ploidy) {
  std::vector<std::vector<ReferenceBlock>> rows(max_counted_depth + 1);
  for (int all = 0; all <= max_counted_depth; ++all) {
    for (int same = 0; same <= all; ++same) rows[all].push_back(judge(same, all, ploidy));
  }
  return rows;
}

const ReferenceBlock& verdict_for(int matches, int depth, int ploidy) {
  static const std::array tables{verdicts_of(1), verdicts_of(2)};
  const auto& table = tables[ploidy - 1];
  if (depth <= max_counted_depth) return table[depth][matches];
  return table[max_counted_depth][((matches * std::int64_t{max_counted_depth}) + depth - 1) / depth];
}

int bin_of(const ReferenceBlock& block) {
  return (block.genotype_quality + quality_bin - 1) / quality_bin;
}

}  // namespace

bool ReferenceBlock::is_reference() const {
  return genotype_quality >= least_block_quality;
}

std::vector<ReferenceBlock> find_reference_blocks(const AlleleCounts& counts, Interval window,
                                                  const Bases& reference,
                                                  const std::function<int(Position)>& ploidy_at) {
  std::vector<ReferenceBlock> blocks;
  for (Position position = window.begin; position < window.end; ++position) {
    const int ploidy = reference[position] == 'N' ? 0 : ploidy_at(position);
    if (ploidy == 0) continue;
    const int depth = counts.depth(position) + counts.deleting_reads(position);
    ReferenceBlock here = verdict_for(counts.reference_reads(position), depth, ploidy);
    here.span = {position, position + 1};
    here.base = reference[position];
    here.min_depth = depth;
    if (blocks.empty() || blocks.back().span.end != position || blocks.back().copies != here.copies ||
        blocks.back().ploidy != ploidy || bin_of(blocks.back()) != bin_of(here)) {
      blocks.push_back(here);
      continue;
    }
    ReferenceBlock& block = blocks.back();
    block.span.end = position + 1;
    block.min_depth = std::min(block.min_depth, here.min_depth);
    if (here.genotype_quality >= block.genotype_quality) continue;
    block.genotype_quality = here.genotype_quality;
    block.likelihoods = here.likelihoods;
  }
  return blocks;
}

}  // namespace zoo::variant
