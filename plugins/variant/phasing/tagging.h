#pragma once

#include <span>

#include "plugins/variant/genome/read.h"

namespace zoo::variant {

/// Sets Read::haplotype before anything is called, from the SNPs that look heterozygous anywhere along these
/// reads. They have their edits.
void tag_haplotypes(std::span<Read> reads, const Bases& reference);

}  // namespace zoo::variant
