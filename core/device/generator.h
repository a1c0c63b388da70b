#pragma once

#include <ATen/core/Generator.h>

#include <cstdint>

namespace zoo {

/// Makes libtorch's operators on the CPU draw from the generator of their thread's session, where that has
/// one. Call it before other threads compute.
void route_random_numbers();

/// Restarts this session's generator, and no other.
void seed_session(std::uint64_t seed);

/// That generator, or the process's until the session is seeded.
at::Generator session_generator();

}  // namespace zoo
