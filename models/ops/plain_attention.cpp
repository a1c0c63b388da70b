#include "models/ops/plain_attention.h"

#include <cmath>

namespace zoo::ops {

Attended plain_attention(const at::Tensor& queries, const at::Tensor& query_rows,
                         const at::Tensor& keys_values, const at::Tensor& key_rows,
                         const AttentionOptions& options) {
  const at::Device device = queries.device();
  // [rows, heads * size] to [sequences, heads, longest, size], and back for the queries.
  const auto pad = [&](const at::Tensor& packed, const at::Tensor& rows) {
    return packed.index_select(0, rows.flatten().clamp_min(0).to(device))
        .view({rows.size(0), rows.size(1), options.heads, -1})
        .transpose(1, 2);
  };
  const at::Tensor real_queries = query_rows.flatten().ge(0).nonzero().squeeze(1).to(device);
  const auto unpad = [&](const at::Tensor& padded) {
    return padded.transpose(1, 2).flatten(0, 1).index_select(0, real_queries);
  };

  const at::Tensor is_key = key_rows.ge(0).view({key_rows.size(0), 1, 1, -1});
  const at::Tensor shift = key_rows.ge(0).sum(1) - query_rows.ge(0).sum(1);
  const at::Tensor distances =  // [sequences, 1, queries, keys]
      at::arange(key_rows.size(1)) - at::arange(query_rows.size(1)).unsqueeze(1) - shift.view({-1, 1, 1, 1});
  const at::Tensor is_visible = (options.is_causal ? is_key.logical_and(distances.le(0)) : is_key).to(device);

  const std::vector<at::Tensor> halves = keys_values.chunk(2, 1);
  at::Tensor scores = at::matmul(pad(queries, query_rows), pad(halves[0], key_rows).mT());
  at::Tensor by_distance;
  at::Tensor slots;
  if (options.distance_scores.defined()) {
    const std::int64_t limit = options.distance_scores.size(2) / 2;
    by_distance = pad(options.distance_scores.flatten(1), query_rows);
    slots = (distances.clamp(-limit, limit) + limit).to(device).expand_as(scores);
    scores = scores + by_distance.gather(3, slots);
  }
  const at::Tensor weights =
      at::dropout((scores * options.scale).masked_fill(is_visible.logical_not(), -INFINITY).softmax(3),
                  options.dropout, true);

  Attended result{.context = unpad(at::matmul(weights, pad(halves[1], key_rows))).flatten(1)};
  if (slots.defined()) {
    result.distance_weights = unpad(at::zeros_like(by_distance).scatter_add(3, slots, weights));
  }
  if (options.returns_weights) result.weights = unpad(weights.detach());
  return result;
}

}  // namespace zoo::ops
