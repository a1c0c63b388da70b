#pragma once

#include <span>

#include "plugins/variant/genome/read.h"

namespace zoo::variant {

/// An aligner sees one read at a time, so near a read's end it writes an indel as mismatches or a clip. This
/// builds haplotypes by assembly, and then from the indels that reads show or hint at, and moves a read onto
/// one where that explains it better. The reads have their edits, and stay sorted by start.
void realign(std::span<Read> reads, const Bases& reference, int min_base_quality);

}  // namespace zoo::variant
