#pragma once

#include "zoo/family.h"

namespace zoo::tabular {

/// A made-up table of subscribers, with numbers, categories, an id and some empty cells.
Demo write_demo_tables(const std::filesystem::path& folder, std::uint64_t seed);

}  // namespace zoo::tabular
