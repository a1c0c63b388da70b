#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "zoo/inputs.h"

namespace zoo::variant {

/// Counted from 0. Users see and give positions counted from 1, except in BED files.
using Position = std::int64_t;

struct Interval {
  Position begin = 0;
  Position end = 0;

  bool contains(Position position) const { return position >= begin && position < end; }
  bool overlaps(Interval other) const { return begin < other.end && other.begin < end; }
  Interval widened(Position margin) const { return {begin - margin, end + margin}; }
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

  /// Why `name`, which `other_file` uses, is not among them, with a hint if only a "chr" differs.
  std::string explain_missing(const std::string& name, const std::string& other_file) const;
};

/// Sorted, disjoint intervals, by contig.
class Regions {
 public:
  Regions() = default;
  /// From a BED file, or a list such as "chr20:1,000-2,000 chr21". A BED file may cover other contigs too.
  Regions(const InputFile& file, const Contigs& contigs);

  const std::vector<Interval>& on(const std::string& contig) const;
  /// Whether one interval holds all of `span`.
  bool contain(const std::string& contig, Interval span) const;

  /// The first position of `span` that an interval holds.
  std::optional<Position> first_in(const std::string& contig, Interval span) const;

  void remove(const std::string& contig, Interval span);

 private:
  void read_bed(const InputFile& file, const Contigs& contigs);
  void add_written(std::string_view text, const Contigs& contigs);

  std::map<std::string, std::vector<Interval>> _intervals;
};

}  // namespace zoo::variant
