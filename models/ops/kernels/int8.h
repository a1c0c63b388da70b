#pragma once

// Products of 8-bit integers, one kernel for each kind of processor. All are exact, so all give the same
// bits.

#include <string_view>
#include <vector>

#include "models/ops/kernels/kernels.h"

namespace zoo::ops::kernels {

/// sums [rows, strip_width] = a [rows, depth] x b [depth, strip_width]
struct Int8Strip {
  Index rows = 0;
  Index depth = 0;  ///< A multiple of `strip_width`.
  const std::int8_t* a = nullptr;
  Index a_stride = 0;
  const std::int8_t* b = nullptr;  ///< Panels of [depth / 4, panel_width, 4]. The next strip follows.
  std::int32_t* sums = nullptr;
  MatrixView destination;  ///< Where the sums go next, for a kernel to fetch meanwhile. May be null.
};

struct Int8Kernel {
  std::string_view name;
  Index panel_width = strip_width;
  /// x86 multiplies unsigned bytes by signed ones, so there `b` is stored with 128 added.
  std::uint8_t b_offset = 0;
  /// Notes what that offset adds to a row's sums, in the depth / 8 bytes behind the row. May be null.
  void (*note_offsets)(std::int8_t* row, Index depth) = nullptr;
  void (*multiply)(const Int8Strip& strip) = nullptr;
  void (*release)() = nullptr;  ///< Frees the thread's registers after some strips. May be null.
};

/// Those written for this processor, the fastest first. The last is plain C++.
std::vector<Int8Kernel> native_int8_kernels();

}  // namespace zoo::ops::kernels
