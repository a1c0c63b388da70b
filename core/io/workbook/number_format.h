#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/io/grid.h"

namespace zoo {

/// What a cell's format says its number means. How it rounds, groups or colours the digits is only for show.
struct NumberFormat {
  enum class Kind : std::uint8_t { Plain, Percent, Code, Date, Time, Duration };

  /// One that a workbook names by its number alone.
  static NumberFormat built_in(std::uint32_t id);
  /// From a code such as "dd/mm/yyyy" or "0.0%".
  static NumberFormat parse(std::string_view code);

  /// The cell as CSV would have it: 40%, 00123, 2024-03-01 08:30:00. A duration is in seconds.
  GridCell spell(std::string_view stored, bool counts_from_1904) const;

  Kind kind = Kind::Plain;
  std::size_t digits = 0;  ///< Zeros pad a code to these.
};

}  // namespace zoo
