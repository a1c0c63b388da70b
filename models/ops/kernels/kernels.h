#pragma once

// Single-threaded float32 kernels over plain memory, compiled once per instruction set.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "models/ops/activation_kind.h"

namespace zoo::ops::kernels {

using Index = std::ptrdiff_t;

/// One of its strides is 1.
struct MatrixView {
  const float* data = nullptr;
  Index row_stride = 0;
  Index column_stride = 1;

  MatrixView transposed() const { return {data, column_stride, row_stride}; }
  MatrixView from(Index row, Index column) const {
    return {data + (row * row_stride) + (column * column_stride), row_stride, column_stride};
  }
};

/// c [rows, columns] = a [rows, depth] x b [depth, columns]. Each element is summed in the order of depth, so
/// a row's result does not depend on the other rows, nor on how the product is cut up.
struct Product {
  Index rows = 0;
  Index columns = 0;
  Index depth = 0;
  MatrixView a;
  MatrixView b;
  float* c = nullptr;
  Index c_stride = 0;
  const float* bias = nullptr;      ///< [columns]
  bool accumulates = false;         ///< Adds to `c`, in place of a bias.
  bool may_overrun = false;         ///< The rows of `c` have room up to a multiple of `row_padding`.
  const float* packed_b = nullptr;  ///< From `pack`, in place of `b`.
};

/// Scratch rows are a multiple of this long, so that kernels need no loop for their ends.
constexpr Index row_padding = 16;

/// How many parts of `size` it takes to hold `count`.
constexpr Index parts_of(Index count, Index size) {
  return (count + size - 1) / size;
}

constexpr Index round_up(Index count, Index step) {
  return parts_of(count, step) * step;
}

/// Products in int8 and bfloat16 are made this many columns at a time, and their depth is a multiple of it.
constexpr Index strip_width = 64;
constexpr Index run_depth = 32;

/// What keeps the sums of an int8 product within 16 bits for a run of `run_depth` terms. AVX2 sums the first
/// two of every four in one half and the rest in another. By Cauchy and Schwarz, a half's sum is at most the
/// product of the operands' norms.
struct Int8Limits {
  float norm = 0;             ///< Of each half of a run, after rounding.
  bool bounds_pairs = false;  ///< Whether two neighbours must also add up to a byte.
};

constexpr Int8Limits weight_limits{200, false};
constexpr Int8Limits input_limits{163, true};
static_assert(weight_limits.norm * input_limits.norm <= INT16_MAX);

/// The size of the blocks that `quantise` rotates, each of which grows by its root.
constexpr Index largest_rotation = 512;
constexpr Index rotation_block(Index depth) {
  return std::min(depth & -depth, largest_rotation);
}

/// out = activation(sums x their row's and their column's scale + bias) + residual
struct Int8Results {
  Index rows = 0;
  Index columns = 0;                   ///< At most `strip_width`.
  const std::int32_t* sums = nullptr;  ///< [rows, strip_width]
  MatrixView row_scales;
  const float* column_scales = nullptr;  ///< [strip_width], as the bias.
  const float* bias = nullptr;
  std::optional<Activation> activation;
  MatrixView residual;  ///< May be null.
  float* out = nullptr;
  Index out_stride = 0;
};

/// Without a bias it does not centre either, which is the RMS norm.
struct Norm {
  Index width = 0;
  const float* weight = nullptr;
  const float* bias = nullptr;
  float epsilon = 0;
};

/// A mask that is a function of its key and an element's number, so it is never stored.
struct DropoutMask {
  std::uint64_t key = 0;
  float rate = 0;
};

/// Rows of floats, `stride` apart. Null if absent.
struct Rows {
  float* data = nullptr;
  Index stride = 0;

  float* operator[](Index row) const { return data + (row * stride); }
  MatrixView view(Index first_row = 0) const { return {(*this)[first_row], stride}; }
};

/// The tensors of one head of one sequence, or their gradients.
struct HeadTensors {
  Rows queries;                   ///< [queries, size]
  Rows keys;                      ///< [keys, size]
  Rows values;                    ///< [keys, size]
  Rows context;                   ///< [queries, size]
  Rows distance_scores;           ///< [queries, 2 * max_distance + 1], added to the scores
  Rows distance_weights;          ///< The same shape: the weights, summed by distance. Starts at zero.
  Rows weights;                   ///< [queries, keys]
  const float* packed = nullptr;  ///< From `pack_head`, in place of the keys and values.
};

struct HeadShape {
  Index queries = 0;
  Index keys = 0;
  Index size = 0;
  float scale = 1;
  bool is_causal = false;
  Index max_distance = 0;
  DropoutMask dropout;
};

/// The keys and values of all heads, a row for each token; see key_cache.h.
struct Past {
  Rows rows;
  bool is_paired = false;
  const std::int64_t* picked = nullptr;  ///< The row of each key. Null if they stand in order.
};

struct TokenLoss {
  float smoothed = 0;
  float plain = 0;
  bool is_correct = false;
};

struct Kernels {
  /// The columns that a product computes at once. Packed matrices are cut at multiples of it.
  Index panel_width;
  void (*multiply)(const Product& product);
  /// `packed` holds depth x round_up(columns, panel_width).
  void (*pack)(MatrixView b, Index depth, Index columns, float* packed);
  /// sums [columns] += each row
  void (*add_rows)(MatrixView matrix, Index rows, Index columns, float* sums);

  /// out = mask * x, plus `residual` unless that is null. `first` is the number of x[0].
  void (*drop)(DropoutMask mask, Index first, Index count, const float* x, const float* residual, float* out);

  void (*attend)(const HeadShape& shape, const HeadTensors& head);
  /// Reads the gradients of the context and the distance weights, and adds to the others.
  void (*attend_backward)(const HeadShape& shape, const HeadTensors& head, const HeadTensors& gradients);
  /// All heads of one query, which stands at the last key. Each head has an even share of the tensors' rows.
  void (*attend_past)(const HeadShape& shape, Index heads, const HeadTensors& query, const Past& past);

  /// sums [count] += a * b
  void (*add_products)(const float* a, const float* b, Index count, float* sums);

  /// Replaces a padded row of logits by the smoothed loss's gradient.
  TokenLoss (*cross_entropy)(float* logits, Index classes, Index target, float smoothing);

  /// Packs a head's keys and values for attention that is not causal, and returns their size. `packed` may be
  /// null.
  Index (*pack_head)(const HeadShape& shape, const HeadTensors& head, float* packed);

  /// Rotates a row, times `factors` unless that is null, rounds it to bytes within the limits, and returns
  /// their scale. `out` and `factors` are padded to a multiple of `strip_width`.
  float (*quantise)(const float* x, const float* factors, Index count, Int8Limits limits, std::int8_t* out);
  void (*dequantise)(const Int8Results& results);
  /// Replaces a padded row by exp(scale * (row - largest)), to one part in 500, and returns its sum.
  float (*exponentiate_roughly)(float* row, Index count, float scale);

  /// out [rows, columns] gets `low` and `high` in bfloat16, as the halves of each float.
  void (*pair_bf16)(MatrixView low, MatrixView high, Index rows, Index columns, Rows out);
  /// Ends a product whose sums were made elsewhere.
  void (*place_sums)(const Product& product, MatrixView sums);

  void (*normalise)(const Norm& norm, const float* x, float* out);
  /// out = activation(x), times `gate` unless that is null.
  void (*activate)(Activation activation, const float* x, const float* gate, Index count, float* out);
  float (*log_sum_exp)(const float* x, Index count);
  /// The first place from `from` on whose value is above `least`, or `count`.
  Index (*next_above)(const float* x, Index from, Index count, float least);
};

/// The fastest that this processor runs.
Kernels best_kernels();

}  // namespace zoo::ops::kernels
