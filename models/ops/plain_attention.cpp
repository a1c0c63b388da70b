#include "models/ops/plain_attention.h"

#include <cmath>

#include "models/teams/back_end_kernels.h"
#include "zoo/device.h"
#include "zoo/kernels.h"

namespace zoo::ops {
namespace {

bool needs_weights(const AttentionOptions& options) {
  return options.distance_scores.defined() || options.returns_weights;
}

/// Undefined unless the device has a kernel for this case.
at::Tensor attend_packed(const at::Tensor& queries, const Ragged& query_spans, const at::Tensor& keys_values,
                         const Ragged& key_spans, const AttentionOptions& options) {
  const at::Device device = queries.device();
  const BackEndKernels* kernels = kernels_of(device);
  const bool is_aligned = !options.is_causal || query_spans.lengths() == key_spans.lengths();
  if (kernels == nullptr || needs_weights(options) || !key_spans.is_dense() || !is_aligned ||
      query_spans.size() > BackEndKernels::most_packed_sequences || queries.dtype() != keys_values.dtype() ||
      !kernels->packs(queries.size(1) / options.heads, queries.scalar_type(), options.dropout)) {
    return {};
  }
  const at::Tensor used =
      key_spans.rows() == keys_values.size(0) ? keys_values : keys_values.slice(0, 0, key_spans.rows());
  const std::vector<at::Tensor> halves = used.unflatten(1, {2, options.heads, -1}).unbind(1);
  return kernels->attend({queries.unflatten(1, {options.heads, -1}), halves[0], halves[1],
                          query_spans.bounds(device), key_spans.bounds(device), query_spans.longest(),
                          key_spans.longest(), options.scale, options.dropout, options.is_causal});
}

/// The tensors are [sequences, longest, ...], and so is the result. `is_visible` may be undefined. It and
/// `distances` are [sequences, 1, queries, keys], or broadcast to that.
AttentionOutput attend_padded(const at::Tensor& queries, const at::Tensor& keys_values,
                              const at::Tensor& is_visible, const at::Tensor& distances,
                              const AttentionOptions& options) {
  const auto by_head = [&](const at::Tensor& x) {
    return x.unflatten(2, {options.heads, -1}).transpose(1, 2);
  };
  const std::vector<at::Tensor> halves = keys_values.chunk(2, 2);
  if (!needs_weights(options)) {
    return {at::scaled_dot_product_attention(by_head(queries), by_head(halves[0]), by_head(halves[1]),
                                             is_visible.defined() ? std::optional(is_visible) : std::nullopt,
                                             options.dropout, /*is_causal=*/false, options.scale)
                .transpose(1, 2)
                .flatten(2)};
  }

  at::Tensor scores = at::matmul(by_head(queries), by_head(halves[0]).mT());
  at::Tensor slots;
  if (options.distance_scores.defined()) {
    const std::int64_t limit = options.distance_scores.size(3) / 2;
    slots = (distances.clamp(-limit, limit) + limit).expand_as(scores);
    scores = scores + options.distance_scores.transpose(1, 2).gather(3, slots);
  }
  scores = scores * options.scale;
  if (is_visible.defined()) scores = scores.masked_fill(is_visible.logical_not(), -INFINITY);
  const at::Tensor weights = at::dropout(scores.softmax(3), options.dropout, true);

  AttentionOutput result{.context = at::matmul(weights, by_head(halves[1])).transpose(1, 2).flatten(2)};
  if (slots.defined() && options.sums_by_distance) {
    result.distance_weights = weights.new_zeros(options.distance_scores.transpose(1, 2).sizes())
                                  .scatter_add(3, slots, weights)
                                  .transpose(1, 2);
  }
  if (options.returns_weights) result.weights = weights.detach().transpose(1, 2);
  return result;
}

template <typename Change>
AttentionOutput change_each(AttentionOutput attended, const Change& change) {
  for (at::Tensor* tensor : {&attended.context, &attended.distance_weights, &attended.weights}) {
    if (tensor->defined()) *tensor = change(*tensor);
  }
  return attended;
}

}  // namespace

bool packs_attention(std::int64_t head_size, double dropout) {
  const BackEndKernels* kernels = kernels_of(compute_device());
  return kernels != nullptr && kernels->packs(head_size, precision(), dropout);
}

AttentionOutput plain_attention(const at::Tensor& queries, const Ragged& query_spans,
                                const at::Tensor& keys_values, const Ragged& key_spans,
                                const AttentionOptions& options) {
  if (const at::Tensor context = attend_packed(queries, query_spans, keys_values, key_spans, options);
      context.defined()) {
    return {context.flatten(1)};
  }

  const at::Tensor is_key = key_spans.is_real(queries.device());
  at::Tensor is_visible = is_key.view({is_key.size(0), 1, 1, -1});
  at::Tensor distances;
  if (options.is_causal || options.distance_scores.defined()) {
    const at::Tensor shift = is_key.sum(1) - query_spans.is_real(queries.device()).sum(1);
    distances = at::arange(key_spans.longest(), shift.options()) -
                at::arange(query_spans.longest(), shift.options()).unsqueeze(1) - shift.view({-1, 1, 1, 1});
    if (options.is_causal) is_visible = is_visible.logical_and(distances.le(0));
  }
  AttentionOptions padded = options;
  if (options.distance_scores.defined()) padded.distance_scores = query_spans.pad(options.distance_scores);
  return change_each(
      attend_padded(query_spans.pad(queries), key_spans.pad(keys_values), is_visible, distances, padded),
      [&](const at::Tensor& tensor) { return query_spans.unpad(tensor); });
}

AttentionOutput plain_step_attention(const at::Tensor& queries, const at::Tensor& keys_values,
                                     const at::Tensor& is_key, const AttentionOptions& options) {
  AttentionOptions padded = options;
  at::Tensor distances;
  if (options.distance_scores.defined()) {
    padded.distance_scores = options.distance_scores.unsqueeze(1);
    distances = at::arange(1 - keys_values.size(1), 1, queries.options().dtype(at::kLong));
  }
  return change_each(attend_padded(queries.unsqueeze(1), keys_values, is_key.view({is_key.size(0), 1, 1, -1}),
                                   distances, padded),
                     [](const at::Tensor& tensor) { return tensor.squeeze(1); });
}

}  // namespace zoo::ops
