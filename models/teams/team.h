#pragma once

// A team kernel is a struct of pointers and sizes whose call does one task with a team of threads: a warp or
// a block on a GPU, and a single thread on the host. So the code that a GPU runs can be tested without one.
//
// A team has `lane` and `size`; `sum(x)` and `max(x)` over its lanes; and `sync()`, after which each lane
// sees what the others wrote.

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define ZOO_ANYWHERE __host__ __device__
#else
#define ZOO_ANYWHERE
#endif

namespace zoo::teams {

using Index = std::int64_t;

struct LoneThread {
  static constexpr int lane = 0;
  static constexpr int size = 1;

  static float sum(float x) { return x; }
  static float max(float x) { return x; }
  static void sync() {}
};

/// A base for kernels whose tasks are long enough for a whole block.
struct WideKernel {};

}  // namespace zoo::teams
