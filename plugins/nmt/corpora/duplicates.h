#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "zoo/spool.h"

namespace zoo::nmt {

/// Finds the repeats among any number of hashes, by sorting them on disk. Memory holds about a bit for each.
class DuplicateFinder {
 public:
  void add(std::uint64_t hash);
  /// For each that was added, whether an earlier one equals it.
  std::vector<bool> finish();

 private:
  struct Entry {
    std::uint64_t hash = 0;
    std::uint64_t place = 0;

    auto operator<=>(const Entry&) const = default;
  };
  class RunReader;

  void store_run();

  std::vector<Entry> _run;
  Spool _sorted_runs;
  std::uint64_t _count = 0;
};

}  // namespace zoo::nmt
