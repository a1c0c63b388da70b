#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "plugins/variant/genome/reference.h"

namespace zoo::variant {

struct CigarStep {
  enum class Kind : char { Match = 'M', Insertion = 'I', Deletion = 'D', Clip = 'S', Skip = 'N' };

  Kind kind;
  std::int32_t length;

  bool uses_read() const { return kind != Kind::Deletion && kind != Kind::Skip; }
  bool uses_reference() const { return kind != Kind::Insertion && kind != Kind::Clip; }
  bool operator==(const CigarStep&) const = default;
};

/// Lengthens the last step if it is of that kind.
inline void add_step(std::vector<CigarStep>& cigar, CigarStep::Kind kind, std::int64_t length) {
  if (length == 0) return;
  if (cigar.empty() || cigar.back().kind != kind) cigar.push_back({kind, 0});
  cigar.back().length += static_cast<std::int32_t>(length);
}

/// What a read has at one position in place of the reference: a base, and perhaps an indel behind it.
struct Allele {
  char base = 'N';
  std::int32_t deleted = 0;
  std::string inserted;

  bool is_indel() const { return deleted > 0 || !inserted.empty(); }
  std::int64_t length_change() const { return std::ssize(inserted) - deleted; }
  auto operator<=>(const Allele&) const = default;
};

struct Edit {
  Position position = 0;
  Allele allele;
  bool is_usable = true;  ///< Its bases are A, C, G or T, and good enough.
};

/// `edits` are by position.
inline std::span<const Edit> edits_within(std::span<const Edit> edits, Interval span) {
  return {std::ranges::lower_bound(edits, span.begin, {}, &Edit::position),
          std::ranges::lower_bound(edits, span.end, {}, &Edit::position)};
}

/// Where a step of a CIGAR starts, in the reference and the read.
struct Milestone {
  std::size_t step = 0;
  Position position = 0;
  std::int64_t index = 0;
};

struct Read {
  std::string name;
  std::string bases;
  std::vector<std::uint8_t> qualities;
  std::vector<CigarStep> cigar;
  Interval span;
  std::uint64_t lot = 0;  ///< A random number that mates share, for downsampling.
  int mapping_quality = 0;
  int insert_size = 0;
  int stated_edits = -1;  ///< Its NM tag, if it has one.
  bool is_reverse = false;
  bool is_second = false;
  std::uint8_t haplotype = 0;   ///< 1 or 2 if it is known. See `tag_haplotypes`.
  std::vector<Edit> edits;      ///< By position. See `find_edits`.
  std::string first_alignment;  ///< As `alignment` was before realignment, or empty.
  std::vector<Interval> muted;  ///< Where so many others cover the reference that this read does not count.
  std::vector<Milestone>
      milestones;  ///< Along a long CIGAR, so that a walk need not start at its first step.

  /// Calls `visit(step, position, index)` with the places where each step starts, in the reference and the
  /// read.
  template <typename Visit>
  void walk(const Visit& visit) const {
    walk(span, visit);
  }

  /// It may leave out the steps that do not touch `part`.
  template <typename Visit>
  void walk(Interval part, const Visit& visit) const {
    const auto later = std::ranges::lower_bound(milestones, part.begin, {}, &Milestone::position);
    auto [next, position, index] = later == milestones.begin() ? Milestone{0, span.begin, 0} : *(later - 1);
    for (; next < cigar.size() && position <= part.end; ++next) {
      const CigarStep& step = cigar[next];
      visit(step, position, index);
      if (step.uses_reference()) position += step.length;
      if (step.uses_read()) index += step.length;
    }
  }

  /// Replaces the alignment. `edits` are then out of date.
  void align(Position begin, std::vector<CigarStep> steps);
  void find_edits(const Bases& reference, int min_quality);
  bool counts_at(Position position) const {
    return std::ranges::none_of(muted, [&](Interval part) { return part.contains(position); });
  }
  const Edit* edit_at(Position position) const;
  /// The quality of the base that is aligned there, or -1.
  int quality_at(Position wanted) const;
  std::int32_t left_clip() const {
    return cigar.front().kind == CigarStep::Kind::Clip ? cigar.front().length : 0;
  }
  std::int32_t right_clip() const {
    return cigar.back().kind == CigarStep::Kind::Clip ? cigar.back().length : 0;
  }
  /// "10000813 5S96M"
  std::string alignment() const;
};

/// The first position behind `position` from which the allele and the reference cannot be confused, as they
/// can all along a repeat.
Position reach_of(Position position, const Allele& allele, const Bases& reference);

}  // namespace zoo::variant
