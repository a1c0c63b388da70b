#pragma once

#include <set>
#include <span>

#include "plugins/variant/genome/read.h"

namespace zoo::variant {

/// Those that lie on an assembled haplotype.
using PlacedReads = std::set<const Read*>;

/// Where several reads are clipped, have a long indel or a cluster of edits, this assembles haplotypes
/// from them, and moves each read onto the one that explains it best. `reads` are sorted by start before,
/// but may not be after.
PlacedReads assemble(std::span<Read> reads, const Bases& reference, int min_base_quality);

}  // namespace zoo::variant
