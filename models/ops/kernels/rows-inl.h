// Kernels over single rows: softmax, cross-entropy, dropout and sums.

// Highway compiles this once per instruction set, so the guard toggles.
#if defined(ZOO_OPS_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ZOO_OPS_ROWS_INL_H
#undef ZOO_OPS_ROWS_INL_H
#else
#define ZOO_OPS_ROWS_INL_H
#endif

#include <cmath>
#include <limits>
#include <numbers>

#include "models/ops/kernels/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace zoo::ops::kernels::HWY_NAMESPACE {

HWY_INLINE float sum_of(Vec v) {
  return hn::GetLane(hn::SumOfLanes(floats, v));
}

/// A padded row's vector at `i`, with `filler` in the places from `count` on.
HWY_INLINE Vec load_or(const float* row, Index i, Index count, float filler) {
  const Vec values = hn::LoadU(floats, row + i);
  return i + lanes <= count ? values
                            : hn::IfThenElse(hn::FirstN(floats, count - i), values, hn::Set(floats, filler));
}

/// The vector at `i` of a row that is not padded, with `filler` past its end.
HWY_INLINE Vec load_within(const float* row, Index i, Index count, float filler = 0) {
  if (i + lanes <= count) return hn::LoadU(floats, row + i);
  std::array<float, lanes> rest;
  rest.fill(filler);
  std::copy_n(row + i, count - i, rest.data());
  return hn::LoadU(floats, rest.data());
}

template <typename Visit>
HWY_INLINE void for_each_vector(const float* row, Index count, const Visit& visit, float filler = 0) {
  Index i = 0;
  for (; i + lanes <= count; i += lanes) visit(hn::LoadU(floats, row + i), i);
  if (i < count) visit(load_within(row, i, count, filler), i);
}

/// 2^x for x < 127, in half the instructions of Highway's Exp, and keeping a NaN, which the trainer must see.
HWY_INLINE Vec power_of_two(Vec x) {
  // Less than this adds nothing to a sum, and would breed denormal numbers, which are slow.
  const auto is_negligible = x < hn::Set(floats, -58);
  x = hn::IfThenZeroElse(is_negligible, x);
  // Adding this leaves the nearest whole number, with a float exponent's bias, in the lowest bits.
  const Vec shifter = hn::Set(floats, 0x1.8p23F + 127);
  const Vec shifted = x + shifter;
  const Vec fraction = x - (shifted - shifter);
  Vec series = hn::Set(floats, 1.5403530e-4F);  // ln(2)^k / k!, from k = 6 down.
#pragma GCC unroll 6
  for (const float term :
       {1.3333558e-3F, 9.6181291e-3F, 5.5504109e-2F, 0.24022651F, std::numbers::ln2_v<float>, 1.0F}) {
    series = hn::MulAdd(series, fraction, hn::Set(floats, term));
  }
  const auto whole = hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Floats>(), shifted));
  return hn::IfThenZeroElse(is_negligible, series * hn::BitCast(floats, whole));
}

struct Exponentials {
  float largest;
  float sum;
};

/// Replaces a padded row by exp(scale * (row - largest)), with zeros in the rest of its last vector.
HWY_INLINE Exponentials exponentiate(float* row, Index count, float scale) {
  constexpr float lowest = std::numeric_limits<float>::lowest();
  Vec largest = hn::Set(floats, lowest);
#pragma GCC unroll 4
  for (Index i = 0; i < count; i += lanes) largest = hn::Max(largest, load_or(row, i, count, lowest));
  largest = hn::MaxOfLanes(floats, largest);

  const Vec to_base_two = hn::Set(floats, scale * std::numbers::log2e_v<float>);
  Vec sums = hn::Zero(floats);
  for (Index i = 0; i < count; i += lanes) {
    const Vec power = power_of_two((load_or(row, i, count, lowest) - largest) * to_base_two);
    hn::StoreU(power, floats, row + i);
    sums += power;
  }
  return {hn::GetLane(largest), sum_of(sums)};
}

HWY_INLINE void scale_and_shift(float* row, Index count, float factor, float offset) {
  for (Index i = 0; i < count; i += lanes) {
    hn::StoreU(hn::MulAdd(hn::LoadU(floats, row + i), hn::Set(floats, factor), hn::Set(floats, offset)),
               floats, row + i);
  }
}

HWY_INLINE void softmax(float* row, Index count, float scale) {
  scale_and_shift(row, count, 1 / exponentiate(row, count, scale).sum, 0);
}

inline TokenLoss cross_entropy(float* logits, Index classes, Index target, float smoothing) {
  Vec sums = hn::Zero(floats);
  for (Index i = 0; i < classes; i += lanes) sums += load_or(logits, i, classes, 0);
  const float mean = sum_of(sums) / static_cast<float>(classes);
  const float wanted = logits[target];

  const auto [largest, sum] = exponentiate(logits, classes, 1);
  scale_and_shift(logits, classes, 1 / sum, -smoothing / static_cast<float>(classes));
  logits[target] -= 1 - smoothing;
  const float log_sum = largest + std::log(sum);
  return {.smoothed = log_sum - ((1 - smoothing) * wanted) - (smoothing * mean),
          .plain = log_sum - wanted,
          .is_correct = wanted == largest};
}

/// What the mask multiplies elements `first` and on by.
HWY_INLINE Vec mask_factors(DropoutMask mask, Index first) {
  const hn::RebindToUnsigned<Floats> words;
  const hn::RebindToSigned<Floats> integers;
  // Two rounds of a multiply-and-shift hash, each with half of the key.
  auto bits = hn::Iota(words, static_cast<std::uint32_t>(first) + static_cast<std::uint32_t>(mask.key));
  bits = (bits ^ hn::ShiftRight<16>(bits)) * hn::Set(words, 0x21f0aaadU);
  bits = bits + hn::Set(words, static_cast<std::uint32_t>(mask.key >> 32U));
  bits = (bits ^ hn::ShiftRight<15>(bits)) * hn::Set(words, 0x735a2d97U);
  const Vec draw = hn::ConvertTo(floats, hn::BitCast(integers, hn::ShiftRight<8>(bits)));
  return hn::IfThenZeroElse(draw < hn::Set(floats, mask.rate * 0x1p24F),
                            hn::Set(floats, 1 / (1 - mask.rate)));
}

inline void drop(DropoutMask mask, Index first, Index count, const float* x, const float* residual,
                 float* out) {
  Index i = 0;
  for (; i + lanes <= count; i += lanes) {
    const Vec base = residual == nullptr ? hn::Zero(floats) : hn::LoadU(floats, residual + i);
    hn::StoreU(hn::MulAdd(hn::LoadU(floats, x + i), mask_factors(mask, first + i), base), floats, out + i);
  }
  for (; i < count; ++i) {
    out[i] = (x[i] * hn::GetLane(mask_factors(mask, first + i))) + (residual == nullptr ? 0 : residual[i]);
  }
}

/// sums += factor * row
HWY_INLINE void add_scaled(const float* row, float factor, Index count, float* sums) {
  Index i = 0;
  for (; i + lanes <= count; i += lanes) {
    hn::StoreU(hn::MulAdd(hn::LoadU(floats, row + i), hn::Set(floats, factor), hn::LoadU(floats, sums + i)),
               floats, sums + i);
  }
  for (; i < count; ++i) sums[i] += factor * row[i];
}

inline void add_products(const float* a, const float* b, Index count, float* sums) {
  Index i = 0;
  for (; i + lanes <= count; i += lanes) {
    hn::StoreU(hn::MulAdd(hn::LoadU(floats, a + i), hn::LoadU(floats, b + i), hn::LoadU(floats, sums + i)),
               floats, sums + i);
  }
  for (; i < count; ++i) sums[i] += a[i] * b[i];
}

inline void add_rows(MatrixView matrix, Index rows, Index columns, float* sums) {
  for (Index row = 0; row < rows; ++row) add_scaled(matrix.from(row, 0).data, 1, columns, sums);
}

}  // namespace zoo::ops::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
