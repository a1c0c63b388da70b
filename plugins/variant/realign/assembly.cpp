#include "plugins/variant/realign/assembly.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "plugins/variant/realign/de_bruijn.h"
#include "plugins/variant/realign/differences.h"
#include "plugins/variant/realign/haplotype.h"

namespace zoo::variant {
namespace {

constexpr std::int64_t least_good_clipped = 5;
constexpr std::int64_t least_telling_indel = 8;
constexpr Position cluster_length = 20;      // Holds three mismatches of one read, or the signs of several.
constexpr Position neighbour_distance = 50;  // An indel and another edit may be one event, misaligned.
constexpr Position joined_distance = 150;
constexpr Position max_region_length = 512;
constexpr Position flank = 350;

/// Short words get through thin coverage, and long ones through repeats.
constexpr std::array<std::size_t, 4> word_lengths{17, 41, 71, 101};
constexpr std::size_t max_haplotypes_per_length = 16;
constexpr int max_chosen = 6;
constexpr int least_gain = 70;  // More than two reads gain that share one wrong base.

/// Of so many reads, those that cannot agree by chance.
int quorum(std::size_t reads) {
  return static_cast<int>(std::max<std::size_t>(2, reads / 30));
}

int cost_of(const Read& read, Interval bases) {
  int cost = 0;
  for (std::int64_t i = bases.begin; i < bases.end; ++i) {
    cost += std::min<int>(read.qualities[i], max_mismatch_cost);
  }
  return cost;
}

/// Where a read hints that its alignment is wrong.
void add_signs(const Read& read, std::vector<Position>& signs) {
  const std::int64_t length = std::ssize(read.bases);
  const auto is_telling = [&](Interval clip) {
    const int cost = cost_of(read, clip);
    return cost >= 20 * least_good_clipped && cost >= 10 * clip.length();
  };
  if (is_telling({0, read.left_clip()})) signs.push_back(read.span.begin);
  if (is_telling({length - read.right_clip(), length})) signs.push_back(read.span.end);
  const Edit* last = nullptr;
  const Edit* last_but_one = nullptr;
  for (const Edit& edit : read.edits) {
    if (!edit.is_usable) continue;
    const auto is_within = [&](const Edit* other, Position distance) {
      return other != nullptr && edit.position - other->position < distance;
    };
    if (is_within(last, neighbour_distance) && last->allele.is_indel()) {
      signs.push_back(last->position);
    } else if (std::abs(edit.allele.length_change()) >= least_telling_indel ||
               (edit.allele.is_indel() && is_within(last, neighbour_distance)) ||
               is_within(last_but_one, cluster_length)) {
      signs.push_back(edit.position);
    } else {
      last_but_one = std::exchange(last, &edit);
      continue;
    }
    last = last_but_one = nullptr;
  }
}

std::vector<Interval> find_troubled_regions(std::span<const Read> reads) {
  std::vector<Position> signs;
  for (const Read& read : reads) add_signs(read, signs);
  std::ranges::sort(signs);
  const auto reads_before = [&](Position position) {
    return std::ranges::lower_bound(reads, position, {}, [](const Read& read) { return read.span.begin; });
  };
  std::vector<Interval> spots;
  for (auto first = signs.begin(); first != signs.end(); ++first) {
    const auto last = std::lower_bound(first, signs.end(), *first + cluster_length);
    if (last - first > 1 && last - first >= quorum(reads_before(*first + 1) - reads_before(*first - 150))) {
      spots.push_back({*first, *(last - 1) + joined_distance});
    }
  }
  std::vector<Interval> regions;
  for (Interval region : merge_intervals(std::move(spots))) {
    region.end -= joined_distance - 1;
    // On a fixed grid, so that it does not matter where a window begins.
    while (region.length() > max_region_length) {
      const Position cut = ((region.begin / max_region_length) + 1) * max_region_length;
      regions.push_back({std::exchange(region.begin, cut), cut});
    }
    regions.push_back(region);
  }
  return regions;
}

/// Whether `later` is the same indel as `edit`, further along their repeat.
bool is_shifted(const Edit& edit, const Edit& later, const Bases& reference) {
  const auto& [base, deleted, inserted] = edit.allele;
  if (later.position < edit.position || later.allele.deleted != deleted ||
      later.allele.inserted.size() != inserted.size()) {
    return false;
  }
  const auto between = [&](Position offset) {
    return reference.slice({edit.position + offset, later.position + offset});
  };
  return base + inserted + between(1 + deleted) == between(0) + later.allele.base + later.allele.inserted;
}

/// Puts each indel where the aligner mostly did, so that its record does not depend on whether it was
/// assembled.
void follow_aligner(std::span<Edit> edits, std::span<Read* const> reads, const Bases& reference) {
  for (std::size_t i = 0; i < edits.size(); ++i) {
    if (!edits[i].allele.is_indel()) continue;
    const Position room = i + 1 < edits.size() ? edits[i + 1].position - edits[i].allele.deleted : INT64_MAX;
    std::map<Position, std::vector<const Edit*>> spellings;
    for (const Read* read : reads) {
      if (read->span.begin + cluster_length > edits[i].position) continue;  // It had no choice.
      for (const Edit& own : read->edits) {
        if (own.is_usable && own.position < room && is_shifted(edits[i], own, reference)) {
          spellings[own.position].push_back(&own);
        }
      }
    }
    if (spellings.empty()) continue;
    edits[i] = *std::ranges::max_element(spellings, {}, [](const auto& one) {
                  return one.second.size();
                })->second[0];
  }
}

std::vector<Haplotype> assemble_haplotypes(Interval span, std::span<Read* const> reads,
                                           const Bases& reference) {
  const std::string own = reference.slice(span);
  std::vector<std::string_view> texts;
  texts.reserve(reads.size());
  for (const Read* read : reads) texts.emplace_back(read->bases);
  std::set<std::string> known{own};
  std::vector<Haplotype> haplotypes;
  for (const std::size_t k : word_lengths) {
    const std::size_t room = haplotypes.size() + max_haplotypes_per_length;
    for (const std::string& sequence : find_detours(own, texts, k, quorum(reads.size()))) {
      if (haplotypes.size() == room || !known.insert(sequence).second) continue;
      std::vector<Edit> edits = find_differences(sequence, span, reference);
      follow_aligner(edits, reads, reference);
      haplotypes.emplace_back(std::move(edits), span, reference);
    }
  }
  return haplotypes;
}

/// What its present alignment costs, in the units of a Placement.
int own_cost(const Read& read) {
  const std::int64_t length = std::ssize(read.bases);
  int cost = std::min(cost_of(read, {0, read.left_clip()}), max_clip_cost) +
             std::min(cost_of(read, {length - read.right_clip(), length}), max_clip_cost);
  for (const Edit& edit : read.edits) {
    cost += edit.allele.is_indel() ? lone_indel_cost
                                   : std::min(read.quality_at(edit.position), max_mismatch_cost);
  }
  return cost;
}

/// Takes the haplotype that explains most, then the one that explains most of the rest, and so on. So a read
/// that fits two equally goes with the majority.
void move_reads(std::span<Read* const> reads, std::span<const Haplotype> haplotypes,
                const Haplotype& unchanged, int min_base_quality, PlacedReads& placed) {
  std::vector<int> costs;
  costs.reserve(reads.size());
  for (const Read* read : reads) costs.push_back(std::min(own_cost(*read), unchanged.place(*read).cost));
  std::vector<std::vector<Placement>> placements;  // [haplotypes, reads]
  for (const Haplotype& haplotype : haplotypes) {
    placements.emplace_back();
    for (const Read* read : reads) placements.back().push_back(haplotype.place(*read));
  }
  const auto gain_of = [&](const std::vector<Placement>& row) {
    int gain = 0;
    int gainers = 0;
    for (std::size_t i = 0; i < row.size(); ++i) {
      gain += std::max(costs[i] - row[i].cost, 0);
      gainers += row[i].cost < costs[i] ? 1 : 0;
    }
    return gainers < quorum(reads.size()) ? 0 : gain;
  };
  for (int chosen = 0; chosen < max_chosen; ++chosen) {
    const auto best = std::ranges::max_element(placements, {}, gain_of);
    if (gain_of(*best) < least_gain) return;
    for (std::size_t i = 0; i < reads.size(); ++i) {
      if ((*best)[i].cost >= costs[i]) continue;
      costs[i] = (*best)[i].cost;
      placed.insert(reads[i]);
      haplotypes[best - placements.begin()].adopt(*reads[i], (*best)[i], min_base_quality);
    }
  }
}

}  // namespace

PlacedReads assemble(std::span<Read> reads, const Bases& reference, int min_base_quality) {
  const std::vector<Interval> regions = find_troubled_regions(reads);
  const std::vector<std::vector<Read*>> members = improvable_reads(reads, regions, cluster_length);
  PlacedReads placed;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const Interval span = regions[i].widened(flank).within(reference.span());
    if (span.length() <= 0) continue;  // Reads may hang over their contig's end.
    const std::vector<Haplotype> haplotypes = assemble_haplotypes(span, members[i], reference);
    if (haplotypes.empty()) continue;
    move_reads(members[i], haplotypes, {{}, span, reference}, min_base_quality, placed);
  }
  return placed;
}

}  // namespace zoo::variant
