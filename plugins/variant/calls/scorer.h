#pragma once

#include <memory>

#include "zoo/predictor.h"

namespace zoo::variant {

/// Takes WindowCalls, and counts SNP and indel alleles in the confident regions as true, false or missed. A
/// wrong genotype is both false and missed. Calls that spell the true haplotypes in another way are true.
std::unique_ptr<Scorer> make_call_scorer();

}  // namespace zoo::variant
