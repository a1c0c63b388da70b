#pragma once

// What the tiles of float and integer products share.

#include <array>

#include "models/ops/kernels/kernels.h"

namespace zoo::ops::kernels {

/// Hides from the compiler that rows are evenly spaced. It would reach each from the one before, in a chain
/// of additions that takes longer than the products.
template <int height, typename Number>
struct RowStarts {
  [[gnu::always_inline]] RowStarts(const Number* first, Index stride) {
#pragma GCC unroll 6
    for (int row = 0; row < height; ++row) {
      rows[row] = first + (row * stride);
      asm("" : "+r"(rows[row]));  // NOLINT(hicpp-no-assembler)
    }
  }

  std::array<const Number*, height> rows;
};

/// Fetches the next panel of packed weights from memory, in even shares while this one is multiplied.
class Prefetcher {
 public:
  Prefetcher(const void* start, Index bytes, Index shares)
      : _next(static_cast<const char*>(start)), _lines(parts_of(bytes / line_bytes, shares)) {}

  [[gnu::always_inline]] void advance() {
    for (Index line = 0; line < _lines; ++line, _next += line_bytes) __builtin_prefetch(_next, 0, 2);
  }

 private:
  static constexpr Index line_bytes = 64;

  const char* _next;
  Index _lines;
};

}  // namespace zoo::ops::kernels
