#pragma once

#include "zoo/family.h"

namespace zoo::nmt {

/// Generated English and Spanish, which differ in word order and in gender.
Demo write_demo_corpus(const std::filesystem::path& folder, std::uint64_t seed);

}  // namespace zoo::nmt
