#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "plugins/variant/phasing/marker.h"

namespace zoo::variant {

/// Which haplotype of a block something lies on. A block is a set of markers whose phase is known among
/// themselves, and goes by the position of its first.
struct Vote {
  Position block = 0;
  int weight = 0;  ///< Phred-scaled odds of the first haplotype; negative for the second.
};

/// What one molecule, a read or a pair, says.
struct Fragment {
  std::vector<Vote> votes;  ///< By block.
  Position end = 0;

  /// Without a weight if it has none.
  Vote strongest() const;
  /// 1 or 2 in the block of its strongest vote, or 0 if that leaves doubt.
  std::uint8_t haplotype() const;
  /// Sorts the votes, and adds up those of one block.
  void gather();
};

/// By `fragment_key`.
using Fragments = std::map<std::uint64_t, Fragment>;

std::uint64_t fragment_key(std::string_view read_name);

/// With each marker as a block of its own. The markers are in order, at different positions.
Fragments find_fragments(std::span<const Read> reads, std::span<const Marker> markers,
                         const Bases& reference);

}  // namespace zoo::variant
