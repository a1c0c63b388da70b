#pragma once

#include <span>

#include "plugins/variant/pileup/site.h"
#include "plugins/variant/truth/haplotypes.h"

namespace zoo::variant {

/// For each site, how many copies of each of its alleles the sample has. They are the alleles that spell the
/// true haplotypes, however the truth writes those, or as much of them as the candidates can.
std::vector<std::vector<int>> label_sites(std::span<const Candidate> candidates,
                                          std::span<const Change> truth, const Bases& reference);

}  // namespace zoo::variant
