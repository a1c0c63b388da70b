#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace zoo::variant {

/// Counted from 0. Users see and give positions counted from 1, except in BED files.
using Position = std::int64_t;

struct Interval {
  Position begin = 0;
  Position end = 0;

  bool contains(Position position) const { return position >= begin && position < end; }
  bool overlaps(Interval other) const { return begin < other.end && other.begin < end; }
  Interval widened(Position margin) const { return {begin - margin, end + margin}; }
  Interval within(Interval other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  Interval hull(Interval other) const { return {std::min(begin, other.begin), std::max(end, other.end)}; }
  Position length() const { return end - begin; }
  bool operator==(const Interval&) const = default;
};

/// Sorted, with those that touch joined.
std::vector<Interval> merge_intervals(std::vector<Interval> intervals);

struct Contig {
  std::string name;
  Position length = 0;
};

/// A stretch of one contig.
struct Locus {
  std::string contig;
  Interval span;

  /// "chr20:101-200"
  std::string text() const;
};

/// The contigs of one file.
struct Contigs {
  std::string file_name;
  std::vector<Contig> list;
  std::map<std::string, Position, std::less<>> lengths;

  void add(const std::string& name, Position length);

  /// What these call a contig that they lack by this name, as in "chr1" for "1" and "MT" for "chrM".
  std::optional<std::string> twin_of(const std::string& name) const;
  /// Why `name`, which `other_file` uses, is not among them.
  std::string explain_missing(const std::string& name, const std::string& other_file) const;
};

using IntervalsByContig = std::map<std::string, std::vector<Interval>>;

/// Sorted, disjoint intervals, by contig.
class Regions {
 public:
  Regions() = default;
  explicit Regions(IntervalsByContig intervals);

  const IntervalsByContig& all() const { return _intervals; }
  Position bases_on(const std::string& contig) const;
  const std::vector<Interval>& on(const std::string& contig) const;
  /// Whether one interval holds all of `span`.
  bool contain(const std::string& contig, Interval span) const;

  /// The first position of `span` that an interval holds.
  std::optional<Position> first_in(const std::string& contig, Interval span) const;

  void remove(const std::string& contig, Interval span);
  Regions shared_with(const Regions& other) const;

 private:
  IntervalsByContig _intervals;
};

}  // namespace zoo::variant
