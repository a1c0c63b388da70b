#pragma once

#include <set>
#include <span>

#include "plugins/variant/genome/read.h"

namespace zoo::variant {

/// Costs are in Phred units.
constexpr int max_mismatch_cost = 30;
constexpr int max_clip_cost = 70;
constexpr int lone_indel_cost = 28;  ///< Of one that no other read vouches for.

/// Mismatches that several reads share, and that so cost little.
using KnownSnps = std::set<std::pair<Position, char>>;

/// A read laid on a haplotype without gaps.
struct Placement {
  int cost = INT32_MAX;
  std::int64_t offset = 0;  ///< Of the read's first base.
  Interval aligned;         ///< Of the read. The rest stays clipped.
};

/// The reference with some edits, over a stretch.
class Haplotype {
 public:
  /// `edits` are in order. A read that shows one of their indels pays `indel_cost`.
  Haplotype(std::vector<Edit> edits, Interval span, const Bases& reference, int indel_cost = 0);

  /// The best that keeps one of the read's ends in place, or moves it by the length of a long indel.
  Placement place(const Read& read, const KnownSnps& snps = {}) const;
  /// Gives the read that alignment, and the edits that go with it.
  void adopt(Read& read, const Placement& placement, int min_base_quality) const;

 private:
  struct Cell {
    Position position;  // Of an inserted base, its anchor's.
    bool is_inserted;
  };

  Placement place_at(const Read& read, std::int64_t offset, int cost_to_beat, const KnownSnps& snps) const;
  /// Null unless the cell is part of an insertion that few reads can span.
  const Edit* long_insertion_at(const Cell& cell) const;

  const Bases& _reference;
  std::vector<Edit> _edits;
  int _indel_cost;
  std::string _bases;
  std::vector<Cell> _cells;
  std::vector<std::int64_t> _shifts{0};
};

/// A read that matches the reference all along cannot be bettered.
bool may_improve(const Read& read);

/// For each of the regions, which are in order, such reads as come within `margin` of it with their clips.
std::vector<std::vector<Read*>> improvable_reads(std::span<Read> reads, std::span<const Interval> regions,
                                                 Position margin);

}  // namespace zoo::variant
