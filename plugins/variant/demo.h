#pragma once

#include "zoo/family.h"

namespace zoo::variant {

/// Two small random genomes, each with variants, noisy aligned reads and a truth set.
Demo write_demo_genomes(const std::filesystem::path& folder, std::uint64_t seed);

}  // namespace zoo::variant
