// Kernels over single rows that have no backward pass: norms, activations, and the scans of a search.

// Highway compiles this once per instruction set, so the guard toggles.
#if defined(ZOO_OPS_INFERENCE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ZOO_OPS_INFERENCE_INL_H
#undef ZOO_OPS_INFERENCE_INL_H
#else
#define ZOO_OPS_INFERENCE_INL_H
#endif

#include "models/ops/kernels/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace zoo::ops::kernels::HWY_NAMESPACE {

/// The vector at `i` of a row that is not padded.
HWY_INLINE void store_within(Vec values, float* row, Index i, Index count) {
  if (i + lanes <= count) {
    hn::StoreU(values, floats, row + i);
    return;
  }
  std::array<float, lanes> rest;
  hn::StoreU(values, floats, rest.data());
  std::copy_n(rest.data(), count - i, row + i);
}

inline void normalise(const Norm& norm, const float* x, float* out) {
  const Index count = norm.width;
  Vec sums = hn::Zero(floats);
  if (norm.bias != nullptr) for_each_vector(x, count, [&](Vec values, Index) { sums += values; });
  const float mean = sum_of(sums) / static_cast<float>(count);
  sums = hn::Zero(floats);
  const Vec centre = hn::Set(floats, mean);
  for_each_vector(
      x, count, [&](Vec values, Index) { sums = hn::MulAdd(values - centre, values - centre, sums); }, mean);
  const Vec scale = hn::Set(floats, 1 / std::sqrt((sum_of(sums) / static_cast<float>(count)) + norm.epsilon));
  for_each_vector(x, count, [&](Vec values, Index i) {
    const Vec bias = norm.bias == nullptr ? hn::Zero(floats) : load_within(norm.bias, i, count);
    store_within(hn::MulAdd((values - centre) * scale, load_within(norm.weight, i, count), bias), out, i,
                 count);
  });
}

HWY_INLINE Vec bounded_exp(Vec x) {
  return power_of_two(hn::Min(hn::Set(floats, 60), x) * hn::Set(floats, std::numbers::log2e_v<float>));
}

HWY_INLINE Vec activated(Activation activation, Vec x) {
  const auto of = [](float value) { return hn::Set(floats, value); };
  if (activation == Activation::Relu) return hn::IfThenZeroElse(x < hn::Zero(floats), x);
  if (activation == Activation::Gelu) {
    // The normal distribution's tail, to 1e-7: Abramowitz and Stegun, 26.2.17.
    const Vec t = of(1) / hn::MulAdd(hn::Abs(x), of(0.2316419F), of(1));
    Vec series = of(1.330274429F);
    for (const float term : {-1.821255978F, 1.781477937F, -0.356563782F, 0.319381530F}) {
      series = hn::MulAdd(series, t, of(term));
    }
    const Vec tail = series * t * bounded_exp(x * x * of(-0.5F)) * of(0.39894228F);
    return x * hn::IfThenElse(x < hn::Zero(floats), tail, of(1) - tail);
  }
  // Swish and the tanh GELU are both x times a sigmoid.
  const Vec inner =
      activation == Activation::Swish ? x : x * hn::MulAdd(x * x, of(0.071354816F), of(1.5957691F));
  return x / (of(1) + bounded_exp(hn::Neg(inner)));
}

inline void activate(Activation activation, const float* x, const float* gate, Index count, float* out) {
  for_each_vector(x, count, [&](Vec values, Index i) {
    const Vec result = activated(activation, values);
    store_within(gate == nullptr ? result : result * load_within(gate, i, count), out, i, count);
  });
}

inline float log_sum_exp(const float* x, Index count) {
  constexpr float lowest = std::numeric_limits<float>::lowest();
  Vec largest = hn::Set(floats, lowest);
  for_each_vector(x, count, [&](Vec values, Index) { largest = hn::Max(largest, values); }, lowest);
  largest = hn::MaxOfLanes(floats, largest);
  // Most logits are so far behind that even all of them together would not show in a float.
  const Vec negligible = largest - hn::Set(floats, 28);
  Vec sums = hn::Zero(floats);
  for_each_vector(
      x, count,
      [&](Vec values, Index) {
        if (!hn::AllTrue(floats, values < negligible)) sums += bounded_exp(values - largest);
      },
      lowest);
  return hn::GetLane(largest) + std::log(sum_of(sums));
}

inline Index next_above(const float* x, Index from, Index count, float least) {
  const Vec bound = hn::Set(floats, least);
  while (from + lanes <= count && hn::AllFalse(floats, hn::LoadU(floats, x + from) > bound)) from += lanes;
  while (from < count && !(x[from] > least)) ++from;
  return from;
}

}  // namespace zoo::ops::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
