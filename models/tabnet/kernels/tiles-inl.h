// Vectors, and the three matrix products over one tile that the whole encoder is built from.

// Highway compiles this once per instruction set, so the guard toggles.
#if defined(ZOO_TABNET_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ZOO_TABNET_TILES_INL_H
#undef ZOO_TABNET_TILES_INL_H
#else
#define ZOO_TABNET_TILES_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>

#include "models/tabnet/kernels/chunk.h"

HWY_BEFORE_NAMESPACE();
namespace zoo::tabnet::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, 16>;
using Vec = hn::Vec<Tag>;
inline constexpr Tag tag;
inline constexpr std::size_t lanes = hn::MaxLanes(tag);

/// Independent sums kept in registers: enough to hide the latency of two fused multiply-add units.
inline constexpr std::size_t block = 8;

constexpr std::size_t round_up(std::size_t size, std::size_t unit) {
  return (size + unit - 1) / unit * unit;
}

constexpr std::size_t padded(std::size_t width) {
  return round_up(width, std::max(block, lanes));
}

HWY_INLINE Vec load(const float* from) {
  return hn::Load(tag, from);
}

HWY_INLINE void store(Vec value, float* to) {
  hn::Store(value, tag, to);
}

HWY_INLINE Vec splat(float value) {
  return hn::Set(tag, value);
}

HWY_INLINE float sum_lanes(Vec value) {
  return hn::GetLane(hn::SumOfLanes(tag, value));
}

/// Vectors `stride` floats apart: one tile of some features.
struct Tile {
  float* first;
  std::size_t stride = lanes;

  float* operator[](std::size_t feature) const { return first + (feature * stride); }
};

/// Rows of a matrix, by number.
struct RowIndices {
  const std::int32_t* rows;
  std::size_t count;
};

/// out[o] = sum over i of matrix[picks[i]][o] * in[i]. Also writes the padding up to a multiple of `block`.
HWY_INLINE void expand(const Matrix& matrix, RowIndices picks, Tile in, Tile out) {
  for (std::size_t first = 0; first < matrix.width; first += block) {
    Vec sums[block];  // NOLINT(*-avoid-c-arrays): std::array would drop the vector's attributes.
    for (Vec& sum : sums) sum = hn::Zero(tag);
    for (std::size_t i = 0; i < picks.count; ++i) {
      const float* weights = matrix.values + (picks.rows[i] * matrix.stride) + first;
      const Vec value = load(in[i]);
      HWY_UNROLL(8)
      for (std::size_t o = 0; o < block; ++o) sums[o] = hn::MulAdd(splat(weights[o]), value, sums[o]);
    }
    HWY_UNROLL(8)
    for (std::size_t o = 0; o < block; ++o) store(sums[o], out[first + o]);
  }
}

template <std::size_t Count, bool Adds>
HWY_INLINE void contract_block(const Matrix& matrix, const std::int32_t* rows, Tile in, Tile out) {
  Vec sums[Count];              // NOLINT(*-avoid-c-arrays)
  const float* weights[Count];  // NOLINT(*-avoid-c-arrays)
  HWY_UNROLL(8)
  for (std::size_t i = 0; i < Count; ++i) {
    sums[i] = Adds ? load(out[i]) : hn::Zero(tag);
    weights[i] = matrix.values + (rows[i] * matrix.stride);
  }
  for (std::size_t o = 0; o < matrix.width; ++o) {
    const Vec value = load(in[o]);
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < Count; ++i) sums[i] = hn::MulAdd(splat(weights[i][o]), value, sums[i]);
  }
  HWY_UNROLL(8)
  for (std::size_t i = 0; i < Count; ++i) store(sums[i], out[i]);
}

/// out[i] = sum over o of matrix[picks[i]][o] * in[o], added to `out` if `Adds`.
template <bool Adds>
HWY_INLINE void contract(const Matrix& matrix, RowIndices picks, Tile in, Tile out) {
  std::size_t i = 0;
  for (; i + block <= picks.count; i += block) {
    contract_block<block, Adds>(matrix, picks.rows + i, in, {out[i], out.stride});
  }
  if (i + 4 <= picks.count) {
    contract_block<4, Adds>(matrix, picks.rows + i, in, {out[i], out.stride});
    i += 4;
  }
  if (i + 2 <= picks.count) {
    contract_block<2, Adds>(matrix, picks.rows + i, in, {out[i], out.stride});
    i += 2;
  }
  if (i < picks.count) contract_block<1, Adds>(matrix, picks.rows + i, in, {out[i], out.stride});
}

template <std::size_t Count, std::size_t Vectors>
HWY_INLINE void outer_block(float* gradient, std::size_t stride, const std::int32_t* rows, Tile in,
                            const float* by_row) {
  Vec sums[Count][Vectors];  // NOLINT(*-avoid-c-arrays)
  for (std::size_t i = 0; i < Count; ++i) {
    for (std::size_t v = 0; v < Vectors; ++v) sums[i][v] = load(gradient + (rows[i] * stride) + (v * lanes));
  }
  HWY_UNROLL(2)
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < Count; ++i) {
      const Vec value = splat(in[i][lane]);
      HWY_UNROLL(4)
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[i][v] = hn::MulAdd(value, load(by_row + (lane * stride) + (v * lanes)), sums[i][v]);
      }
    }
  }
  for (std::size_t i = 0; i < Count; ++i) {
    for (std::size_t v = 0; v < Vectors; ++v) store(sums[i][v], gradient + (rows[i] * stride) + (v * lanes));
  }
}

template <std::size_t Vectors>
HWY_INLINE void outer_band(float* gradient, std::size_t stride, RowIndices picks, Tile in,
                           const float* by_row) {
  constexpr std::size_t count = block / Vectors;
  std::size_t i = 0;
  for (; i + count <= picks.count; i += count) {
    outer_block<count, Vectors>(gradient, stride, picks.rows + i, {in[i], in.stride}, by_row);
  }
  for (; i < picks.count; ++i) {
    outer_block<1, Vectors>(gradient, stride, picks.rows + i, {in[i], in.stride}, by_row);
  }
}

/// gradient[picks[i]][o] += sum over lanes of in[i][lane] * by_row[lane][o]. Rows of both are `stride` apart.
HWY_INLINE void add_outer(float* gradient, std::size_t stride, RowIndices picks, Tile in,
                          const float* by_row) {
  std::size_t first = 0;
  for (; first + (2 * lanes) <= stride; first += 2 * lanes) {
    outer_band<2>(gradient + first, stride, picks, in, by_row + first);
  }
  if (first < stride) outer_band<1>(gradient + first, stride, picks, in, by_row + first);
}

/// to[column][row] = from[row][column]
inline void transpose(const float* from, std::size_t from_stride, std::size_t rows, std::size_t columns,
                      float* to, std::size_t to_stride) {
  std::size_t row = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::FixedTag<float, 4> four;
  for (; row + 4 <= rows; row += 4) {
    const float* in = from + (row * from_stride);
    std::size_t column = 0;
    for (; column + 4 <= columns; column += 4) {
      const auto r0 = hn::LoadU(four, in + column);
      const auto r1 = hn::LoadU(four, in + from_stride + column);
      const auto r2 = hn::LoadU(four, in + (2 * from_stride) + column);
      const auto r3 = hn::LoadU(four, in + (3 * from_stride) + column);
      const auto low02 = hn::InterleaveLower(four, r0, r2);
      const auto low13 = hn::InterleaveLower(four, r1, r3);
      const auto high02 = hn::InterleaveUpper(four, r0, r2);
      const auto high13 = hn::InterleaveUpper(four, r1, r3);
      float* out = to + (column * to_stride) + row;
      hn::StoreU(hn::InterleaveLower(four, low02, low13), four, out);
      hn::StoreU(hn::InterleaveUpper(four, low02, low13), four, out + to_stride);
      hn::StoreU(hn::InterleaveLower(four, high02, high13), four, out + (2 * to_stride));
      hn::StoreU(hn::InterleaveUpper(four, high02, high13), four, out + (3 * to_stride));
    }
    for (; column < columns; ++column) {
      for (std::size_t i = 0; i < 4; ++i) to[(column * to_stride) + row + i] = in[(i * from_stride) + column];
    }
  }
#endif
  for (; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      to[(column * to_stride) + row] = from[(row * from_stride) + column];
    }
  }
}

}  // namespace zoo::tabnet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
