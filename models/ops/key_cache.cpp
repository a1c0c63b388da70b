#include "models/ops/key_cache.h"

#include "models/ops/attention_heads.h"
#include "models/ops/fused.h"
#include "models/ops/plain_attention.h"
#include "zoo/parallel.h"
#include "zoo/weights.h"

namespace zoo::ops {

at::Tensor empty_cache(const at::Tensor& keys_values, std::int64_t rows) {
  const bool is_paired = is_fused(keys_values) && (wants_int8() || wants_cpu_bf16());
  return keys_values.new_empty({rows, keys_values.size(1) / (is_paired ? 2 : 1)});
}

void store_in_cache(const at::Tensor& keys_values, const at::Tensor& cache, const at::Tensor& places) {
  if (!is_fused(cache)) {
    places.defined() ? cache.index_copy_(0, places, keys_values) : cache.copy_(keys_values);
    return;
  }
  const auto pair = kernels::best_kernels().pair_bf16;
  const kernels::Rows from = rows_of(keys_values);
  const kernels::Rows to = rows_of(cache);
  const std::int64_t* place_of = places.defined() ? places.const_data_ptr<std::int64_t>() : nullptr;
  const std::int64_t width = keys_values.size(1) / 2;
  const bool is_paired = past_in(cache, width).is_paired;
  for (std::int64_t i = 0, count = keys_values.size(0); i < count; ++i) {
    float* row = to[place_of == nullptr ? i : place_of[i]];
    if (is_paired) {
      pair(from.view(i), from.view().from(i, width), 1, width, {row, width});
    } else {
      std::copy_n(from[i], 2 * width, row);
    }
  }
}

AttentionOutput cached_attention(const at::Tensor& queries, const at::Tensor& cache,
                                 const at::Tensor& history, const AttentionOptions& options) {
  if (!is_fused(queries)) {
    const at::Tensor past =
        cache.index_select(0, history.flatten().clamp_min(0)).unflatten(0, history.sizes());
    return plain_step_attention(queries, past, history.ge(0), options);
  }

  const at::Tensor distances = contiguous_if_defined(options.distance_scores);
  AttentionOutput out = empty_output(queries.size(0), queries.size(1), distances, options);
  const kernels::HeadTensors all{.queries = rows_of(queries),
                                 .context = rows_of(out.context),
                                 .distance_scores = rows_of(distances),
                                 .distance_weights = rows_of(out.distance_weights)};
  kernels::HeadShape common = head_shape(queries.size(1), distances, options);
  common.queries = 1;
  const auto attend = kernels::best_kernels().attend_past;
  const std::int64_t longest = history.size(1);
  parallel_parts(queries.size(0), std::min<std::size_t>(part_count(history.numel(), 64), queries.size(0)),
                 [&](std::size_t, std::int64_t begin, std::int64_t end) {
                   for (std::int64_t query = begin; query < end; ++query) {
                     const std::span own(history.const_data_ptr<std::int64_t>() + (query * longest), longest);
                     const auto first =
                         std::ranges::partition_point(own, [](std::int64_t row) { return row < 0; });
                     kernels::HeadShape shape = common;
                     shape.keys = own.end() - first;
                     attend(shape, options.heads, select_head(all, 0, options.heads, shape.size, query, 0),
                            past_in(cache, queries.size(1), &*first));
                   }
                 });
  return out;
}

kernels::Past past_in(const at::Tensor& cache, std::int64_t width, const std::int64_t* picked) {
  return {rows_of(cache), cache.size(1) == width, picked};
}

}  // namespace zoo::ops
