#pragma once

#include <span>
#include <string>
#include <vector>

#include "zoo/sources.h"

namespace zoo {

/// A relative path for each source's output, without an ending. They mirror the folders below what the inputs
/// have in common. A file keeps its own ending only where names would be the same without.
std::vector<std::string> mirrored_names(std::span<const Source> sources, const Inputs& inputs);

}  // namespace zoo
