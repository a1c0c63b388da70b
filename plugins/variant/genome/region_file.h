#pragma once

#include "plugins/variant/genome/regions.h"
#include "zoo/inputs.h"

namespace zoo::variant {

/// From a BED file, one of Picard's or GATK's interval lists, or text such as "chr20:1,000-2,000 chr21". A
/// file may also cover contigs that `contigs` lacks.
Regions read_regions(const InputFile& file, const Contigs& contigs);

/// Those of the corpus's input `regions`, if it has one, with `padding` bases added on each side.
std::optional<Regions> regions_of(const Corpus& corpus, const Contigs& contigs, Position padding);

}  // namespace zoo::variant
