#pragma once

// A team kernel is a struct of pointers and sizes whose call does one task with a team of threads: a warp or
// a block on a GPU, and a single thread on the host. So the code that a GPU runs can be tested without one.
//
// A team has `lane` and `size`; `sum(x)` and `max(x)` over its lanes; `sync()`, after which each lane sees
// what the others wrote; and `shared()`, room for a Pack for each lane, and for `least_shared` floats.

#include <array>
#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define ZOO_ANYWHERE __host__ __device__
#else
#define ZOO_ANYWHERE
#endif

// For loops that read memory, so that a GPU has several reads under way at once.
#ifdef __CUDA_ARCH__
#define ZOO_UNROLL _Pragma("unroll 8")
#else
#define ZOO_UNROLL
#endif

namespace zoo::teams {

using Index = std::int64_t;

inline constexpr int least_shared = 256;

struct LoneThread {
  static constexpr int lane = 0;
  static constexpr int size = 1;

  static float sum(float x) { return x; }
  static float max(float x) { return x; }
  static void sync() {}
  static float* shared() {
    static thread_local std::array<float, least_shared> room;
    return room.data();
  }
};

/// A base for kernels whose tasks are long enough for a whole block.
struct WideKernel {};

/// A kernel whose tasks are sometimes that long.
template <typename Kernel>
struct Wide : Kernel, WideKernel {};  // NOLINT(misc-multiple-inheritance): the second is only a mark.

}  // namespace zoo::teams
