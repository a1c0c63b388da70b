#include "models/ops/attention_heads.h"

#include <atomic>

#include "models/ops/workspace.h"
#include "zoo/parallel.h"

namespace zoo::ops {

kernels::HeadShape head_shape(std::int64_t width, const at::Tensor& distance_scores,
                              const AttentionOptions& options) {
  return {.size = width / options.heads,
          .scale = static_cast<float>(options.scale),
          .is_causal = options.is_causal,
          .max_distance = distance_scores.defined() ? distance_scores.size(2) / 2 : 0};
}

AttentionOutput empty_output(std::int64_t queries, std::int64_t width, const at::Tensor& distance_scores,
                             const AttentionOptions& options) {
  AttentionOutput out{.context = scratch({queries, width})};
  if (distance_scores.defined() && options.sums_by_distance) {
    out.distance_weights = scratch(distance_scores.sizes()).zero_();
  }
  return out;
}

kernels::HeadTensors select_head(const kernels::HeadTensors& all, std::int64_t head, std::int64_t heads,
                                 std::int64_t size, std::int64_t query_row, std::int64_t key_row) {
  const auto part = [&](kernels::Rows rows, std::int64_t row, std::int64_t head_width) {
    return rows.data == nullptr ? rows : kernels::Rows{rows[row] + (head * head_width), rows.stride};
  };
  const auto shared_out = [&](kernels::Rows rows) { return part(rows, query_row, rows.stride / heads); };
  return {part(all.queries, query_row, size),
          part(all.keys, key_row, size),
          part(all.values, key_row, size),
          part(all.context, query_row, size),
          shared_out(all.distance_scores),
          shared_out(all.distance_weights),
          shared_out(all.weights)};
}

void for_each_head(std::size_t tasks, std::size_t scores, const std::function<void(std::size_t)>& run) {
  const std::size_t parts = part_count(scores, 512);
  const std::size_t stride = std::max<std::size_t>(tasks / (16 * parts), 1);
  std::atomic<std::size_t> taken = 0;
  parallel_parts(parts, parts, [&](std::size_t, std::size_t, std::size_t) {
    for (std::size_t first = taken.fetch_add(stride); first < tasks; first = taken.fetch_add(stride)) {
      for (std::size_t task = first; task < std::min(first + stride, tasks); ++task) run(task);
    }
  });
}

}  // namespace zoo::ops
