// Attention for one query of a decoder. Memory sets its pace, so it takes all heads of a key at once.

// Highway compiles this once per instruction set, so the guard toggles.
#if defined(ZOO_OPS_STEP_ATTENTION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ZOO_OPS_STEP_ATTENTION_INL_H
#undef ZOO_OPS_STEP_ATTENTION_INL_H
#else
#define ZOO_OPS_STEP_ATTENTION_INL_H
#endif

#include "models/ops/kernels/attention-inl.h"

HWY_BEFORE_NAMESPACE();
namespace zoo::ops::kernels::HWY_NAMESPACE {

/// Reads the keys and values of a `Past`, in one of its two layouts.
template <bool is_paired>
struct PastReader {
  const float* row(Index key) const { return past.rows[past.picked == nullptr ? key : past.picked[key]]; }
  Index row_floats() const { return is_paired ? width : 2 * width; }

  HWY_INLINE static Vec keys_in(Vec stored) {
    const hn::RebindToUnsigned<Floats> words;
    return is_paired ? hn::BitCast(floats, hn::ShiftLeft<16>(hn::BitCast(words, stored))) : stored;
  }

  HWY_INLINE static Vec values_in(Vec stored) {
    const hn::RebindToUnsigned<Floats> words;
    return is_paired ? hn::BitCast(floats, hn::BitCast(words, stored) & hn::Set(words, 0xFFFF0000)) : stored;
  }

  void score(const HeadShape& shape, const float* query, Rows scores) const {
    constexpr Index keys_ahead = 2;
    for (Index key = 0; key < shape.keys; ++key) {
      const float* next = row(std::min(key + keys_ahead, shape.keys - 1));
      for (Index i = 0; i < row_floats(); i += row_padding) hwy::Prefetch(next + i);
      const float* keys = row(key);
      for (Index head = 0, first = 0; first < width; ++head, first += shape.size) {
        Vec sums = hn::Zero(floats);
        Index i = first;
        for (; i + lanes <= first + shape.size; i += lanes) {
          sums = hn::MulAdd(hn::LoadU(floats, query + i), keys_in(hn::LoadU(floats, keys + i)), sums);
        }
        if (const Index end = first + shape.size; i < end) {
          sums = hn::MulAdd(load_within(query, i, end), keys_in(load_within(keys, i, end)), sums);
        }
        scores[head][key] = sum_of(sums);
      }
    }
  }

  /// So many vectors of the context, from `column` on.
  template <int vectors>
  void mix(const float* weights, Index keys, Index column, float* context) const {
    std::array<Vec, vectors> sums;
    sums.fill(hn::Zero(floats));
    for (Index key = 0; key < keys; ++key) {
      const float* values = row(key) + (row_floats() - width) + column;
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) {
        const Vec stored = hn::LoadU(floats, values + (v * lanes));
        sums[v] = hn::MulAdd(hn::Set(floats, weights[key]), values_in(stored), sums[v]);
      }
    }
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) hn::StoreU(sums[v], floats, context + column + (v * lanes));
  }

  void mix_head(const float* weights, Index keys, Index column, Index end, float* context) const {
    for (; column + (4 * lanes) <= end; column += 4 * lanes) mix<4>(weights, keys, column, context);
    for (; column + lanes <= end; column += lanes) mix<1>(weights, keys, column, context);
    if (column == end) return;
    Vec sums = hn::Zero(floats);
    for (Index key = 0; key < keys; ++key) {
      const Vec stored = load_within(row(key) + (row_floats() - width), column, end);
      sums = hn::MulAdd(hn::Set(floats, weights[key]), values_in(stored), sums);
    }
    std::array<float, lanes> rest;
    hn::StoreU(sums, floats, rest.data());
    std::copy_n(rest.data(), end - column, context + column);
  }

  Past past;
  Index width;
};

template <bool is_paired>
void attend_past_as(const HeadShape& shape, Index heads, const HeadTensors& query, const Past& past) {
  const PastReader<is_paired> reader{past, heads * shape.size};
  const Rows weights = score_rows(heads, shape.keys);
  reader.score(shape, query.queries.data, weights);
  const auto own = [&](Rows rows, Index head) { return rows.data + (head * (rows.stride / heads)); };
  for (Index head = 0; head < heads; ++head) {
    if (query.distance_scores.data != nullptr) {
      spread(shape, 0, own(query.distance_scores, head), shape.keys, weights[head]);
    }
    softmax(weights[head], shape.keys, shape.scale);
    if (query.distance_weights.data != nullptr) {
      collect(shape, 0, weights[head], shape.keys, own(query.distance_weights, head));
    }
    if (query.weights.data != nullptr) std::copy_n(weights[head], shape.keys, own(query.weights, head));
    reader.mix_head(weights[head], shape.keys, head * shape.size, (head + 1) * shape.size,
                    query.context.data);
  }
}

inline void attend_past(const HeadShape& shape, Index heads, const HeadTensors& query, const Past& past) {
  (past.is_paired ? attend_past_as<true> : attend_past_as<false>)(shape, heads, query, past);
}

}  // namespace zoo::ops::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
