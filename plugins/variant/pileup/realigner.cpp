#include "plugins/variant/pileup/realigner.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "plugins/variant/pileup/hidden_indels.h"

namespace zoo::variant {
namespace {

// Costs are in Phred units.
constexpr int max_mismatch_cost = 30;
constexpr int known_snp_cost = 6;
constexpr int max_clip_cost = 70;
constexpr int shared_indel_cost = 8;
constexpr int lone_indel_cost = 28;

constexpr Position region_margin = 12;
constexpr Position trusted_distance =
    12;  // From a read's ends, where its mismatches are not indels in disguise.
constexpr std::size_t max_haplotypes = 6;
constexpr std::size_t max_read_length = 600;

using Indels = std::vector<std::tuple<Position, std::int32_t, std::string>>;  // Anchor, deleted, inserted.
using KnownSnps = std::set<std::pair<Position, char>>;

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

struct Placement {
  int cost = INT32_MAX;
  Position begin = 0;
  std::vector<CigarStep> cigar;
};

/// The reference with some indels, over a stretch.
class Haplotype {
 public:
  Haplotype(const Indels& indels, int indel_cost, Interval span, const Bases& reference)
      : _indel_cost(indel_cost) {
    auto next = indels.begin();
    for (Position position = span.begin; position < span.end; ++position) {
      _cells.push_back({position, reference[position], false});
      if (next == indels.end() || std::get<0>(*next) != position) continue;
      const auto& [anchor, deleted, inserted] = *next++;
      for (const char base : inserted) _cells.push_back({anchor, base, true});
      position += deleted;
    }
  }

  /// The read without gaps of its own, held in place by its first or its last aligned base.
  Placement place(const Read& read, bool by_start, const KnownSnps& snps) const {
    const std::int64_t length = std::ssize(read.bases);
    const auto cell =
        std::ranges::lower_bound(_cells, by_start ? read.span.begin : read.span.end - 1, {}, &Cell::position);
    const std::int64_t offset =
        (cell - _cells.begin()) - (by_start ? read.left_clip() : length - 1 - read.right_clip());
    if (offset < 0 || offset + length > std::ssize(_cells)) return {};
    const auto cells = std::span(_cells).subspan(offset, length);

    const auto mismatches = [&](std::int64_t begin, std::int64_t end) {
      int cost = 0;
      for (std::int64_t i = begin; i < end; ++i) {
        if (read.bases[i] == cells[i].base) continue;
        const bool is_known = !cells[i].is_inserted && snps.contains({cells[i].position, read.bases[i]});
        cost += std::min<int>(read.qualities[i], is_known ? known_snp_cost : max_mismatch_cost);
      }
      return cost;
    };
    // A clip that fits nowhere, such as an adapter, stays a clip. So does one that has only poor bases to
    // show.
    Interval aligned{read.left_clip(), length - read.right_clip()};
    const int left = mismatches(0, aligned.begin);
    const int right = mismatches(aligned.end, length);
    Placement placement{mismatches(aligned.begin, aligned.end) + std::min(left, max_clip_cost) +
                        std::min(right, max_clip_cost)};
    const auto fits = [&](int cost, std::int64_t bases) {
      return cost < std::min<std::int64_t>(max_clip_cost, 4 * bases);
    };
    if (fits(left, aligned.begin)) aligned.begin = 0;
    if (fits(right, length - aligned.end)) aligned.end = length;
    const bool shows_indel = cells.back().position - cells.front().position != length - 1 ||
                             std::ranges::any_of(cells, &Cell::is_inserted);
    placement.cost += shows_indel ? _indel_cost : 0;
    return describe(cells, aligned, std::move(placement));
  }

 private:
  struct Cell {
    Position position;
    char base;
    bool is_inserted;
  };

  static Placement describe(std::span<const Cell> cells, Interval aligned, Placement placement) {
    while (aligned.begin < aligned.end && cells[aligned.begin].is_inserted) ++aligned.begin;
    while (aligned.begin < aligned.end && cells[aligned.end - 1].is_inserted) --aligned.end;
    if (aligned.begin == aligned.end || cells[aligned.begin].position < 0) return {};
    const auto add = [&](CigarStep::Kind kind, std::int64_t length) {
      if (length == 0) return;
      if (placement.cigar.empty() || placement.cigar.back().kind != kind) {
        placement.cigar.push_back({kind, 0});
      }
      placement.cigar.back().length += static_cast<std::int32_t>(length);
    };
    placement.begin = cells[aligned.begin].position;
    add(CigarStep::Kind::Clip, aligned.begin);
    for (std::int64_t i = aligned.begin; i < aligned.end; ++i) {
      if (i > aligned.begin && !cells[i].is_inserted) {
        add(CigarStep::Kind::Deletion, cells[i].position - cells[i - 1].position - 1);
      }
      add(cells[i].is_inserted ? CigarStep::Kind::Insertion : CigarStep::Kind::Match, 1);
    }
    add(CigarStep::Kind::Clip, std::ssize(cells) - aligned.end);
    return placement;
  }

  std::vector<Cell> _cells;
  int _indel_cost;
};

/// `reads` overlap the region, differ from the reference, and have no indel outside it.
void realign_region(Interval region, const std::vector<Read*>& reads, std::span<const Edit> hidden,
                    const Bases& reference, const KnownSnps& snps, int min_base_quality) {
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
  std::map<Indels, Haplotype> haplotypes{{{}, Haplotype({}, 0, span, reference)}};
  std::vector<const Haplotype*> offered{&haplotypes.begin()->second};
  for (const auto& [indels, count] : ranked) {
    const int rarity = static_cast<int>(10 * std::log10(ranked[0].second / static_cast<double>(count)));
    const int cost =
        rarity + ((count > 1 ? shared_indel_cost : lone_indel_cost) * static_cast<int>(indels.size()));
    const Haplotype& haplotype =
        haplotypes.emplace(indels, Haplotype(indels, cost, span, reference)).first->second;
    if (offered.size() <= max_haplotypes) offered.push_back(&haplotype);
  }

  for (Read* read : reads) {
    Placement best{haplotypes.at(indels_of(*read)).place(*read, true, snps).cost};
    for (const Haplotype* haplotype : offered) {
      for (const bool by_start : {true, false}) {
        if (Placement placement = haplotype->place(*read, by_start, snps); placement.cost < best.cost) {
          best = std::move(placement);
        }
      }
    }
    if (best.cigar.empty() || (best.begin == read->span.begin && best.cigar == read->cigar)) continue;
    if (read->first_alignment.empty()) read->first_alignment = read->alignment();
    read->align(best.begin, std::move(best.cigar));
    read->find_edits(reference, min_base_quality);
  }
}

/// A read that matches the reference all along cannot be bettered.
bool may_improve(const Read& read) {
  const bool has_skip = std::ranges::count(read.cigar, CigarStep::Kind::Skip, &CigarStep::kind) > 0;
  return (!read.edits.empty() || read.cigar.size() > 1) && read.bases.size() <= max_read_length && !has_skip;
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
  const KnownSnps snps = find_known_snps(reads);
  std::vector<Edit> hidden;
  for (const Read& read : reads) {
    if (may_improve(read)) std::ranges::move(find_hidden_indels(read, reference), std::back_inserter(hidden));
  }
  std::ranges::stable_sort(hidden, {}, &Edit::position);
  const std::vector<Interval> regions = find_regions(reads, hidden, reference);
  std::vector<std::vector<Read*>> members(regions.size());
  for (Read& read : reads) {
    if (!may_improve(read)) continue;
    const Interval unclipped{read.span.begin - read.left_clip(), read.span.end + read.right_clip()};
    for (auto region = std::ranges::upper_bound(regions, unclipped.begin, {}, &Interval::end);
         region != regions.end() && region->overlaps(unclipped); ++region) {
      members[region - regions.begin()].push_back(&read);
    }
  }
  for (std::size_t i = 0; i < regions.size(); ++i) {
    std::erase_if(members[i], [&](const Read* read) {
      return std::ranges::any_of(read->edits, [&](const Edit& edit) {
        return edit.allele.is_indel() && !regions[i].contains(edit.position);
      });
    });
    const std::span<const Edit> inside(
        std::ranges::lower_bound(hidden, regions[i].begin, {}, &Edit::position),
        std::ranges::lower_bound(hidden, regions[i].end, {}, &Edit::position));
    realign_region(regions[i], members[i], inside, reference, snps, min_base_quality);
  }
  restore_order(reads);
}

}  // namespace zoo::variant
