#include "plugins/variant/realign/realigner.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "plugins/variant/realign/assembly.h"
#include "plugins/variant/realign/haplotype.h"
#include "plugins/variant/realign/hidden_indels.h"

namespace zoo::variant {
namespace {

constexpr int shared_indel_cost = 8;

constexpr Position region_margin = 12;
constexpr Position trusted_distance =
    12;  // From a read's ends, where its mismatches are not indels in disguise.
constexpr std::size_t max_haplotypes = 6;

using Indels = std::vector<std::tuple<Position, std::int32_t, std::string>>;  // Anchor, deleted, inserted.

Indels indels_of(const Read& read) {
  Indels indels;
  for (const Edit& edit : read.edits) {
    if (edit.allele.is_indel()) indels.emplace_back(edit.position, edit.allele.deleted, edit.allele.inserted);
  }
  return indels;
}

KnownSnps find_known_snps(std::span<const Read> reads) {
  KnownSnps seen;
  KnownSnps known;
  for (const Read& read : reads) {
    if (read.left_clip() > 0 || read.right_clip() > 0) continue;
    for (const Edit& edit : read.edits) {
      if (!edit.is_usable || edit.allele.base == 'N' ||
          !read.span.widened(-trusted_distance).contains(edit.position)) {
        continue;
      }
      if (!seen.emplace(edit.position, edit.allele.base).second) {
        known.emplace(edit.position, edit.allele.base);
      }
    }
  }
  return known;
}

std::vector<Interval> find_regions(std::span<const Read> reads, std::span<const Edit> hidden,
                                   const Bases& reference) {
  std::vector<Interval> spans;
  const auto add = [&](const Edit& edit) {
    if (!edit.allele.is_indel() || !edit.is_usable) return;
    spans.push_back(
        Interval{edit.position, reach_of(edit.position, edit.allele, reference)}.widened(region_margin));
  };
  for (const Read& read : reads) std::ranges::for_each(read.edits, add);
  std::ranges::for_each(hidden, add);
  return merge_intervals(std::move(spans));
}

Haplotype haplotype_with(const Indels& indels, int indel_cost, Interval span, const Bases& reference) {
  std::vector<Edit> edits;
  for (const auto& [anchor, deleted, inserted] : indels) {
    edits.push_back({anchor, {reference[anchor], deleted, inserted}});
  }
  return {std::move(edits), span, reference, indel_cost};
}

/// `reads` overlap the region, differ from the reference, and have no indel outside it.
void realign_region(Interval region, const std::vector<Read*>& reads, std::span<const Edit> hidden,
                    const Bases& reference, const KnownSnps& snps, const PlacedReads& placed,
                    int min_base_quality) {
  std::map<Indels, int> support;
  Position longest = 0;
  for (const Read* read : reads) {
    ++support[indels_of(*read)];
    longest = std::max(longest, std::ssize(read->bases));
  }
  for (const Edit& edit : hidden) ++support[{{edit.position, edit.allele.deleted, edit.allele.inserted}}];
  support.erase(Indels());
  std::vector<std::pair<Indels, int>> ranked(support.begin(), support.end());
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<Indels, int>::second);

  const Interval span = region.widened((2 * longest) + region.end - region.begin);
  std::map<Indels, Haplotype> haplotypes{{{}, haplotype_with({}, 0, span, reference)}};
  std::vector<const Haplotype*> offered{&haplotypes.begin()->second};
  for (const auto& [indels, count] : ranked) {
    const int rarity = static_cast<int>(10 * std::log10(ranked[0].second / static_cast<double>(count)));
    const int cost =
        rarity + ((count > 1 ? shared_indel_cost : lone_indel_cost) * static_cast<int>(indels.size()));
    const Haplotype& haplotype =
        haplotypes.emplace(indels, haplotype_with(indels, cost, span, reference)).first->second;
    if (offered.size() <= max_haplotypes) offered.push_back(&haplotype);
  }

  for (Read* read : reads) {
    if (placed.contains(read)) continue;
    Placement best = haplotypes.at(indels_of(*read)).place(*read, snps);
    const Haplotype* better = nullptr;
    for (const Haplotype* haplotype : offered) {
      if (const Placement placement = haplotype->place(*read, snps); placement.cost < best.cost) {
        best = placement;
        better = haplotype;
      }
    }
    if (better != nullptr) better->adopt(*read, best, min_base_quality);
  }
}

/// A stable sort by start that moves only the reads that are out of place, which are few.
void restore_order(std::span<Read> reads) {
  std::vector<std::size_t> order(reads.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return reads[index].span.begin; });
  for (std::size_t first = 0; first < order.size(); ++first) {
    for (std::size_t at = first; order[at] != at;) {
      const std::size_t from = std::exchange(order[at], at);
      if (from != first) std::swap(reads[at], reads[from]);
      at = from;
    }
  }
}

}  // namespace

void realign(std::span<Read> reads, const Bases& reference, int min_base_quality) {
  const PlacedReads placed = assemble(reads, reference, min_base_quality);
  const KnownSnps snps = find_known_snps(reads);
  std::vector<Edit> hidden;
  for (const Read& read : reads) {
    if (may_improve(read)) std::ranges::move(find_hidden_indels(read, reference), std::back_inserter(hidden));
  }
  std::ranges::stable_sort(hidden, {}, &Edit::position);
  const std::vector<Interval> regions = find_regions(reads, hidden, reference);
  std::vector<std::vector<Read*>> members = improvable_reads(reads, regions, 0);
  for (std::size_t i = 0; i < regions.size(); ++i) {
    std::erase_if(members[i], [&](const Read* read) {
      return std::ranges::any_of(read->edits, [&](const Edit& edit) {
        return edit.allele.is_indel() && !regions[i].contains(edit.position);
      });
    });
    realign_region(regions[i], members[i], edits_within(hidden, regions[i]), reference, snps, placed,
                   min_base_quality);
  }
  restore_order(reads);
}

}  // namespace zoo::variant
