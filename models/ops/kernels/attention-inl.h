// One head of attention. The backward pass computes the weights again, so none are kept.

// Highway compiles this once per instruction set, so the guard toggles.
#if defined(ZOO_OPS_ATTENTION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ZOO_OPS_ATTENTION_INL_H
#undef ZOO_OPS_ATTENTION_INL_H
#else
#define ZOO_OPS_ATTENTION_INL_H
#endif

#include "models/ops/kernels/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace zoo::ops::kernels::HWY_NAMESPACE {

/// Queries are taken this many at a time, so memory grows with the length and not with its square.
constexpr Index query_block = 48;

/// Room for `count` padded rows of `keys` each.
inline Rows score_rows(Index count, Index keys) {
  static thread_local std::vector<float> room;
  const Index stride = round_up(keys, row_padding);
  if (std::ssize(room) < count * stride) room.resize(count * stride);
  return {room.data(), stride};
}

HWY_INLINE Index distance_slot(const HeadShape& shape, Index query, Index key) {
  const Index distance = key - query - (shape.keys - shape.queries);
  return std::clamp(distance, -shape.max_distance, shape.max_distance) + shape.max_distance;
}

/// scores[key] += by_distance[the key's distance]
inline void spread(const HeadShape& shape, Index query, const float* by_distance, Index keys, float* scores) {
  for (Index key = 0; key < keys; ++key) scores[key] += by_distance[distance_slot(shape, query, key)];
}

/// by_distance[the key's distance] += scores[key]
inline void collect(const HeadShape& shape, Index query, const float* scores, Index keys,
                    float* by_distance) {
  for (Index key = 0; key < keys; ++key) by_distance[distance_slot(shape, query, key)] += scores[key];
}

/// Some queries, and the keys that any of them sees.
struct Block {
  Block(const HeadShape& shape, Index first_query)
      : first(first_query),
        queries(std::min(query_block, shape.queries - first)),
        keys(shape.is_causal ? shape.keys - (shape.queries - first - queries) : shape.keys) {}

  Index first;
  Index queries;
  Index keys;
};

/// scores [queries, keys] = a x b^T
inline void compare(const HeadShape& shape, const Block& block, Rows a, Rows b, Rows scores,
                    const float* packed = nullptr) {
  multiply({.rows = block.queries,
            .columns = block.keys,
            .depth = shape.size,
            .a = a.view(block.first),
            .b = b.view().transposed(),
            .c = scores.data,
            .c_stride = scores.stride,
            .may_overrun = true,
            .packed_b = packed});
}

/// The block's rows of `out` = scores x by_key
inline void mix_keys(const HeadShape& shape, const Block& block, Rows scores, Rows by_key, Rows out,
                     const float* packed = nullptr) {
  multiply({.rows = block.queries,
            .columns = shape.size,
            .depth = block.keys,
            .a = scores.view(),
            .b = by_key.view(),
            .c = out[block.first],
            .c_stride = out.stride,
            .packed_b = packed});
}

/// out += scores^T x the block's rows of `by_query`
inline void mix_queries(const HeadShape& shape, const Block& block, Rows scores, Rows by_query, Rows out) {
  multiply({.rows = block.keys,
            .columns = shape.size,
            .depth = block.queries,
            .a = scores.view().transposed(),
            .b = by_query.view(block.first),
            .c = out.data,
            .c_stride = out.stride,
            .accumulates = true});
}

inline void weigh(const HeadShape& shape, const HeadTensors& head, const Block& block, Rows weights) {
  compare(shape, block, head.queries, head.keys, weights, head.packed);
  for (Index row = 0; row < block.queries; ++row) {
    const Index query = block.first + row;
    const Index visible = shape.is_causal ? block.keys - (block.queries - 1 - row) : block.keys;
    if (head.distance_scores.data != nullptr) {
      spread(shape, query, head.distance_scores[query], visible, weights[row]);
    }
    softmax(weights[row], visible, shape.scale);
    for (Index i = round_up(visible, lanes); i < block.keys; i += lanes) {
      hn::StoreU(hn::Zero(floats), floats, weights[row] + i);
    }
  }
}

inline void drop_weights(const HeadShape& shape, const Block& block, Rows weights, Rows out) {
  drop(shape.dropout, block.first * weights.stride, block.queries * weights.stride, weights.data, nullptr,
       out.data);
}

inline Index packed_keys_size(const HeadShape& shape) {
  return shape.size * round_up(shape.keys, panel_width);
}

inline Index pack_head(const HeadShape& shape, const HeadTensors& head, float* packed) {
  if (packed != nullptr) {
    pack(head.keys.view().transposed(), shape.size, shape.keys, packed);
    pack(head.values.view(), shape.keys, shape.size, packed + packed_keys_size(shape));
  }
  return packed_keys_size(shape) + (shape.keys * round_up(shape.size, panel_width));
}

inline void attend(const HeadShape& shape, const HeadTensors& given) {
  HeadTensors head = given;
  if (head.packed == nullptr && !shape.is_causal && shape.queries > query_block) {
    static thread_local std::vector<float> room;  // Or each block would pack them again.
    room.resize(std::max<std::size_t>(room.size(), pack_head(shape, head, nullptr)));
    pack_head(shape, head, room.data());
    head.packed = room.data();
  }
  const Rows weights = score_rows(std::min(query_block, shape.queries), shape.keys);
  for (Index first = 0; first < shape.queries; first += query_block) {
    const Block block(shape, first);
    weigh(shape, head, block, weights);
    if (shape.dropout.rate > 0) drop_weights(shape, block, weights, weights);
    mix_keys(shape, block, weights, head.values, head.context,
             head.packed == nullptr ? nullptr : head.packed + packed_keys_size(shape));
    for (Index row = 0; row < block.queries; ++row) {
      if (head.weights.data != nullptr) std::copy_n(weights[row], block.keys, head.weights[first + row]);
      if (head.distance_weights.data == nullptr) continue;
      collect(shape, first + row, weights[row], block.keys, head.distance_weights[first + row]);
    }
  }
}

/// Turns the gradient of a padded row's softmax into that of its scores.
HWY_INLINE void softmax_backward(const float* weights, Index count, float scale, float* gradient) {
  Vec sums = hn::Zero(floats);
  for (Index i = 0; i < count; i += lanes) {
    sums = hn::MulAdd(hn::LoadU(floats, weights + i), load_or(gradient, i, count, 0), sums);
  }
  const Vec mean = hn::SumOfLanes(floats, sums);
  for (Index i = 0; i < count; i += lanes) {
    const Vec centred = hn::LoadU(floats, gradient + i) - mean;
    hn::StoreU(centred * hn::LoadU(floats, weights + i) * hn::Set(floats, scale), floats, gradient + i);
  }
}

inline void attend_backward(const HeadShape& shape, const HeadTensors& head, const HeadTensors& gradients) {
  const Index most = std::min(query_block, shape.queries);
  const Rows weights = score_rows(2 * most, shape.keys);
  const Rows other{weights[most], weights.stride};
  const bool drops = shape.dropout.rate > 0;
  for (Index first = 0; first < shape.queries; first += query_block) {
    const Block block(shape, first);
    weigh(shape, head, block, weights);
    if (drops) drop_weights(shape, block, weights, other);
    mix_queries(shape, block, drops ? other : weights, gradients.context, gradients.values);

    compare(shape, block, gradients.context, head.values, other);
    for (Index row = 0; row < block.queries && gradients.distance_weights.data != nullptr; ++row) {
      spread(shape, first + row, gradients.distance_weights[first + row], block.keys, other[row]);
    }
    if (drops) drop_weights(shape, block, other, other);
    for (Index row = 0; row < block.queries; ++row) {
      softmax_backward(weights[row], block.keys, shape.scale, other[row]);
      if (gradients.distance_scores.data == nullptr) continue;
      collect(shape, first + row, other[row], block.keys, gradients.distance_scores[first + row]);
    }
    mix_keys(shape, block, other, head.keys, gradients.queries);
    mix_queries(shape, block, other, head.queries, gradients.keys);
  }
}

}  // namespace zoo::ops::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
