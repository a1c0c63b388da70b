#pragma once

#include <limits>
#include <map>

#include "plugins/variant/phasing/fragment.h"

namespace zoo::variant {

/// Phases the markers of one contig, a stretch at a time, by joining the blocks that fragments link: those
/// with the best evidence first, and none on which the fragments disagree.
class PhaseBlocks {
 public:
  static constexpr Position contig_end = std::numeric_limits<Position>::max();

  /// What no later stretch can change.
  struct Settled {
    std::map<Position, Vote> markers;  ///< Where each one's first allele lies, unless it is alone.
    Fragments fragments;
  };

  /// A fragment that is known already goes on.
  void add(const Fragments& fragments);

  /// Gives up all that lies before `end`. The blocks that start there may still grow, but not join each
  /// other.
  Settled settle(Position end);

 private:
  /// One round, in which a block joins one other at most. False if none did.
  bool join(int least_odds);

  std::map<Position, Vote> _markers;
  Fragments _fragments;
  Position _settled_end = 0;
};

}  // namespace zoo::variant
