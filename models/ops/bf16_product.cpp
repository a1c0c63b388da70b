#include "models/ops/bf16_product.h"

#include <ATen/native/CPUBlas.h>

#include <array>

#include "zoo/kernels.h"
#include "zoo/random.h"
#include "zoo/weights.h"

namespace zoo::ops {
namespace {

using kernels::Index;
using kernels::MatrixView;
using kernels::Rows;
using kernels::strip_width;

// oneDNN compiles a kernel for each shape, so depths and heights come in steps.
constexpr Index word_step = 32;
constexpr Index height_step = 4;
constexpr Index most_height = 48;
constexpr Index block_depth = 512;
constexpr Index block_rows = 8 * most_height;
constexpr Index row_words = (block_depth / 2) + kernels::row_padding;

/// Word i holds the terms i and i + depth / 2. The odd one out is paired with this.
constexpr float no_term = 0;

/// [rows, packed_bf16_depth(depth)]
void pair_rows(MatrixView a, Index rows, Index depth, Rows out) {
  const auto pair = kernels::best_kernels().pair_bf16;
  const Index half = depth / 2;
  pair(a, a.from(0, half), rows, half, out);
  for (Index row = 0; row < rows; ++row) {
    std::fill(out[row] + half, out[row] + packed_bf16_depth(depth), 0.0F);
  }
  pair(a.from(0, depth - 1), {&no_term, 0, 0}, rows, depth % 2, {out.data + half, out.stride});
}

/// [packed_bf16_depth(depth), strip_width]. The columns from `columns` on are left as they are.
void pair_strip(MatrixView b, Index depth, Index columns, float* strip) {
  const auto pair = kernels::best_kernels().pair_bf16;
  const Rows out{strip, strip_width};
  const Index half = depth / 2;
  pair(b, b.from(half, 0), half, columns, out);
  std::fill(out[half], out[packed_bf16_depth(depth)], 0.0F);
  pair(b.from(depth - 1, 0), {&no_term, 0, 0}, depth % 2, columns, {out[half], strip_width});
}

void multiply_bf16_block(const kernels::Product& product, Index first_row, Index rows, Index first_k) {
  static thread_local std::vector<float> room((block_rows * row_words) + (block_depth / 2 * strip_width) +
                                              16);
  void* start = room.data();
  std::size_t bytes = room.size() * sizeof(float);
  const Rows a{static_cast<float*>(std::align(64, bytes - 64, start, bytes)), row_words};
  alignas(64) std::array<float, most_height * strip_width> sums;
  const auto place_sums = kernels::best_kernels().place_sums;
  const auto terms = [](const float* words) { return reinterpret_cast<const at::BFloat16*>(words); };

  const Index depth = std::min(block_depth, product.depth - first_k);
  pair_rows(product.a.from(first_row, first_k), rows, depth, a);
  for (Index column = 0; column < product.columns; column += strip_width) {
    const Index width = std::min(strip_width, product.columns - column);
    const float* strip = a[block_rows];
    if (product.packed_b == nullptr) {
      pair_strip(product.b.from(first_k, column), depth, width, a[block_rows]);
    } else {
      strip = product.packed_b + (column * packed_bf16_depth(product.depth)) + (first_k / 2 * strip_width);
    }
    for (Index row = 0; row < rows; row += most_height) {
      const Index height = std::min(most_height, rows - row);
      at::native::cpublas::brgemm(height == 1 ? 1 : kernels::round_up(height, height_step), strip_width,
                                  2 * packed_bf16_depth(depth), 2 * row_words, strip_width, strip_width,
                                  /*add_C=*/false, terms(a[row]), terms(strip), sums.data());
      place_sums({.rows = height,
                  .columns = width,
                  .c = product.c + ((first_row + row) * product.c_stride) + column,
                  .c_stride = product.c_stride,
                  .bias = product.bias == nullptr ? nullptr : product.bias + column,
                  .accumulates = product.accumulates || first_k > 0},
                 {sums.data(), strip_width});
    }
  }
}

/// Small whole numbers lose nothing by rounding, so both must give the same.
bool agrees_with_float() {
  constexpr Index rows = 53;
  constexpr Index columns = 70;
  constexpr Index depth = 601;
  Random random{1};
  std::vector<float> values((rows + columns) * depth);
  for (float& value : values) value = std::round(10 * static_cast<float>(random.normal()));
  const auto result_of = [&](void (*multiply)(const kernels::Product&)) {
    std::vector<float> c(rows * columns);
    multiply(
        {rows, columns, depth, {values.data(), depth}, {&values[rows * depth], columns}, c.data(), columns});
    return c;
  };
  return result_of(multiply_bf16) == result_of(kernels::best_kernels().multiply);
}

}  // namespace

bool suits_bf16(Index columns, Index depth) {
  if (columns < strip_width || depth < 2 * word_step || !wants_cpu_bf16()) return false;
  static const bool is_sound = passes_trial("bf16 on this processor", "float32", agrees_with_float);
  return is_sound;
}

Index packed_bf16_depth(Index depth) {
  return kernels::round_up(kernels::parts_of(depth, 2), word_step);
}

void pack_bf16(MatrixView b, Index depth, Index columns, float* packed) {
  for (Index column = 0; column < columns; column += strip_width) {
    for (Index k = 0; k < depth; k += block_depth) {
      pair_strip(b.from(k, column), std::min(block_depth, depth - k), std::min(strip_width, columns - column),
                 packed + (column * packed_bf16_depth(depth)) + (k / 2 * strip_width));
    }
  }
}

void multiply_bf16(const kernels::Product& product) {
  for (Index row = 0; row < product.rows; row += block_rows) {
    for (Index k = 0; k < product.depth; k += block_depth) {
      multiply_bf16_block(product, row, std::min(block_rows, product.rows - row), k);
    }
  }
  at::native::cpublas::brgemm_release();
}

}  // namespace zoo::ops
