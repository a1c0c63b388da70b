#pragma once

#include "plugins/variant/genome/regions.h"
#include "zoo/inputs.h"

namespace zoo::variant {

/// From a BED file, one of Picard's or GATK's interval lists, or text such as "chr20:1,000-2,000 chr21". A
/// file may also cover contigs that `contigs` lacks.
Regions read_regions(const InputFile& file, const Contigs& contigs);

}  // namespace zoo::variant
