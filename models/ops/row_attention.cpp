#include "models/ops/row_attention.h"

#include "models/ops/device_kernels.h"
#include "models/teams/launch.h"

namespace zoo::ops {
namespace {

/// More keys keep a whole block busy.
constexpr std::int64_t most_keys_for_a_warp = 256;

}  // namespace

bool has_row_attention(const at::Tensor& like, std::int64_t head_size) {
  return head_size % teams::pack_size == 0 && head_size <= teams::least_shared &&
         serves(DeviceKernel::RowAttention, like);
}

AttentionOutput row_attention(const at::Tensor& queries, const at::Tensor& keys_values, const Reach& reach,
                              const AttentionOptions& options) {
  const at::Tensor own = teams::in_packs(queries);
  const at::Tensor others = teams::in_packs(keys_values);
  const at::Tensor ranges = reach.ranges.contiguous();
  at::Tensor distances = options.distance_scores;
  if (distances.defined()) {
    distances = (distances.stride(2) == 1 ? distances : distances.contiguous()).to(at::kFloat);
  }

  AttentionOutput out{.context = own.new_empty(own.sizes())};
  const at::Tensor weights = own.new_empty({own.size(0), options.heads, reach.room}, at::kFloat);
  if (options.returns_weights) out.weights = weights.zero_();
  if (distances.defined() && options.sums_by_distance) {
    out.distance_weights = weights.new_empty(distances.sizes());
  }

  teams::with_number(own.scalar_type(), [&]<typename Number>(Number) {
    const teams::RowAttention<Number> kernel{
        .queries = own.const_data_ptr<Number>(),
        .query_stride = own.stride(0),
        .keys_values = others.const_data_ptr<Number>(),
        .key_stride = others.stride(0),
        .reaches = teams::integers(ranges),
        .picks = teams::integers(reach.picks),
        .distance_scores = teams::floats(distances),
        .distance_query_stride = distances.defined() ? distances.stride(0) : 0,
        .distance_head_stride = distances.defined() ? distances.stride(1) : 0,
        .limit = distances.defined() ? distances.size(2) / 2 : 0,
        .distance_weights = teams::floats(out.distance_weights),
        .weights = teams::floats(weights),
        .room = reach.room,
        .context = out.context.data_ptr<Number>(),
        .heads = options.heads,
        .size = own.size(1) / options.heads,
        .scale = static_cast<float>(options.scale)};
    using Wide = teams::Wide<teams::RowAttention<Number>>;
    teams::launch(own,
                  reach.room > most_keys_for_a_warp ? teams::Kernel(Wide{kernel, {}}) : teams::Kernel(kernel),
                  own.size(0) * options.heads);
  });
  return out;
}

}  // namespace zoo::ops
