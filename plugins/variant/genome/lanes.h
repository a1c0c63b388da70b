#pragma once

#include <span>
#include <vector>

#include "plugins/variant/genome/alignments.h"

namespace zoo::variant {

/// The files that hold one sample's reads.
struct SampleLanes {
  std::string name;
  std::vector<InputFile> files;
};

/// Groups BAM and CRAM files by the samples of their read groups, in the order that those first come. A file
/// with several samples is listed under each, and one that names none is a sample by itself, called as the
/// file is. It holds one file open at a time.
///
/// To open one: `Sample(with_parts(corpus, "reads", lanes.files), settings)`, with `settings.reads.sample`
/// set to `lanes.name`. `parts_of(corpus, "reads")` gives all the files (see zoo/input_parts.h).
std::vector<SampleLanes> group_lanes(std::span<const InputFile> files, const Reference& reference);

}  // namespace zoo::variant
