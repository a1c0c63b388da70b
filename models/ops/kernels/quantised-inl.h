// Products with int8 weights. Activations get a scale for each row and as many bits, up to 16, as a 32-bit
// sum allows. That costs nothing with AVX2, and keeps the few huge activations of a model like T5 from
// drowning the rest.

// Highway compiles this once per instruction set, so the guard toggles.
#if defined(ZOO_OPS_QUANTISED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ZOO_OPS_QUANTISED_INL_H
#undef ZOO_OPS_QUANTISED_INL_H
#else
#define ZOO_OPS_QUANTISED_INL_H
#endif

#include <cstring>

#include "models/ops/kernels/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace zoo::ops::kernels::HWY_NAMESPACE {

using Integers = hn::RebindToSigned<Floats>;
using Sums = hn::Vec<Integers>;  // Also two 16-bit numbers in each lane.
constexpr Integers integers;

inline float quantise(const float* x, const float* factors, Index count, float limit, std::int16_t* out) {
  Vec largest = hn::Zero(floats);
  Vec poison = hn::Zero(floats);  // NaN if any value is not finite.
  for_each_vector(x, count, [&](Vec values, Index i) {
    largest = hn::Max(largest, hn::Abs(values * load_within(factors, i, count)));
    poison = hn::MulAdd(values, hn::Zero(floats), poison);
  });
  const float top = std::max(hn::GetLane(hn::MaxOfLanes(floats, largest)), 1e-30F);
  const hn::Rebind<std::int16_t, Floats> shorts;
  for_each_vector(x, count, [&](Vec values, Index i) {
    hn::StoreU(hn::DemoteTo(shorts, hn::NearestInt(values * load_within(factors, i, count) *
                                                   hn::Set(floats, limit / top))),
               shorts, out + i);
  });
  return (top / limit) + sum_of(poison);
}

HWY_INLINE Sums load_pairs(const std::int8_t* pairs) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(integers, (pairs[1] * 65536) | (pairs[0] & 0xFFFF));
#else
  const hn::Repartition<std::int16_t, Integers> shorts;
  return hn::BitCast(integers,
                     hn::PromoteTo(shorts, hn::LoadU(hn::Rebind<std::int8_t, decltype(shorts)>(), pairs)));
#endif
}

/// sums + a.low * b.low + a.high * b.high
HWY_INLINE Sums add_pair_products(Sums a, Sums b, Sums sums) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
  const hn::Repartition<std::int16_t, Integers> shorts;
  Sums unused = sums;
  return hn::ReorderWidenMulAccumulate(integers, hn::BitCast(shorts, a), hn::BitCast(shorts, b), sums,
                                       unused);
#else
  const auto low = [](Sums v) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(v)); };
  return sums + (low(a) * low(b)) + (hn::ShiftRight<16>(a) * hn::ShiftRight<16>(b));
#endif
}

template <int height = tile_rows>
void multiply_quantised_tile(const QuantisedProduct& product, Index first_row, Index rows, Index column) {
  if constexpr (height > 1) {
    if (rows < height) {
      multiply_quantised_tile<height - 1>(product, first_row, rows, column);
      return;
    }
  }
  std::array<std::array<Sums, tile_vectors>, height> sums;
#pragma GCC unroll 6
  for (auto& row : sums) row.fill(hn::Zero(integers));
  const RowStarts<height, std::int16_t> a(product.a + (first_row * product.depth), product.depth);
  const std::int8_t* b = product.b + (column * product.depth);
  for (Index k = 0, depth = product.depth; k < depth; k += 2, b += 2 * panel_width) {
    std::array<Sums, tile_vectors> weights;
#pragma GCC unroll 4
    for (int v = 0; v < tile_vectors; ++v) weights[v] = load_pairs(b + (2 * lanes * v));
#pragma GCC unroll 6
    for (int row = 0; row < height; ++row) {
      std::int32_t pair = 0;
      std::memcpy(&pair, a.rows[row] + k, sizeof pair);
#pragma GCC unroll 4
      for (int v = 0; v < tile_vectors; ++v) {
        sums[row][v] = add_pair_products(hn::Set(integers, pair), weights[v], sums[row][v]);
      }
    }
  }

  const Index width = product.columns - column;
#pragma GCC unroll 6
  for (int row = 0; row < height; ++row) {
    std::array<float, panel_width> edge;
    float* c = product.c + ((first_row + row) * product.c_stride) + column;
#pragma GCC unroll 4
    for (int v = 0; v < tile_vectors; ++v) {
      const Vec scale = hn::LoadU(floats, product.b_scales + column + (v * lanes)) *
                        hn::Set(floats, product.a_scales[first_row + row]);
      hn::StoreU(hn::MulAdd(hn::ConvertTo(floats, sums[row][v]), scale,
                            hn::LoadU(floats, product.bias + column + (v * lanes))),
                 floats, (width < panel_width ? edge.data() : c) + (v * lanes));
    }
    if (width < panel_width) std::copy_n(edge.data(), width, c);
  }
}

inline void multiply_quantised(const QuantisedProduct& product) {
  const Index step =
      even_part(product.rows, std::max<Index>(2 * block_floats / product.depth, tile_rows), tile_rows);
  for (Index first = 0; first < product.rows; first += step) {
    const Index end = std::min(first + step, product.rows);
    for (Index column = 0; column < product.columns; column += panel_width) {
      Prefetcher next_panel(product.b + ((column + panel_width) * product.depth), panel_width * product.depth,
                            end - first);
      for (Index row = first; row < end; row += tile_rows) {
        next_panel.advance();
        multiply_quantised_tile(product, row, end - row, column);
      }
    }
  }
}

}  // namespace zoo::ops::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
