#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "plugins/tabular/cells/spelling.h"
#include "plugins/tabular/schema.h"
#include "plugins/tabular/table/source.h"

namespace zoo::tabular {

/// What one pass over a column shows, in bounded memory.
struct Profile {
  static constexpr std::size_t few = 20;

  std::int64_t numbers = 0;
  std::int64_t unusable = 0;  ///< Infinite or ambiguous numbers.
  std::int64_t missing = 0;
  std::int64_t texts = 0;
  std::int64_t codes = 0;    ///< Numbers with a leading zero.
  std::int64_t symbols = 0;  ///< Numbers with a currency or %.
  std::int64_t steps = 0;    ///< Whole numbers that are one more than the one before.
  double last = 0;
  std::string first_text;  ///< With its place.
  bool starts_with_text = false;
  bool starts_with_number = false;
  bool is_whole = true;
  double least = std::numeric_limits<double>::infinity();
  double greatest = -std::numeric_limits<double>::infinity();
  double mean = 0;
  double squares = 0;             ///< About the mean.
  std::set<double> distinct;      ///< Stops growing beyond `few`.
  std::vector<double> sample;     ///< The numbers in a random sample of the rows, in order.
  std::set<double> least_hashes;  ///< Of the texts, between 0 and 1.

  std::int64_t rows() const { return numbers + unusable + missing + texts; }
  /// A stray word does not make a column categorical, nor do several among numbers that vary widely.
  bool is_mostly_numeric() const { return texts * (distinct.size() > few ? 2 : 19) <= numbers + unusable; }
  /// How many different texts there are, give or take a tenth.
  double distinct_texts() const;
  double deviation() const;
  double quantile(double share) const;
};

std::vector<Profile> profile_columns(const Inputs& inputs, const TableOptions& options,
                                     const std::vector<Column>& columns);

/// How often each value of a column occurs, as written.
struct ValueCounts {
  static constexpr std::size_t max_values = 50'000;
  static constexpr std::size_t max_bytes = std::size_t{2} << 20U;

  Counts counts;
  std::size_t bytes = 0;
  bool has_overflowed = false;  ///< Further values were not counted.
  bool is_abandoned = false;    ///< Nor further rows.
};

/// `is_enough` is asked once a column has a thousand values, and may end its count as overflowed.
std::vector<ValueCounts> count_values(
    const Inputs& inputs, const TableOptions& options, const std::vector<std::string>& names,
    const std::function<bool(std::size_t column, const Counts&)>& is_enough);

}  // namespace zoo::tabular
