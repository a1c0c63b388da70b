#include "models/transformer/distance_bias.h"

#include <cmath>

#include "models/ops/fused.h"
#include "models/ops/workspace.h"

namespace zoo::transformer {
namespace {

std::int64_t bucket_of(std::int64_t distance, std::int64_t buckets, std::int64_t max_distance) {
  const std::int64_t exact = buckets / 2;
  if (distance < exact) return distance;
  // In float32, as T5 does it, since some distances lie on a border.
  const float share =
      std::log(static_cast<float>(distance) / static_cast<float>(exact)) /
      static_cast<float>(std::log(static_cast<double>(max_distance) / static_cast<double>(exact)));
  return std::min(exact + static_cast<std::int64_t>(share * static_cast<float>(buckets - exact)),
                  buckets - 1);
}

}  // namespace

DistanceBias::DistanceBias(const LayerConfig& config, bool is_causal)
    : _weight(register_parameter("weight", at::randn({config.buckets, config.heads}))) {
  const std::int64_t each_way = is_causal ? config.buckets : config.buckets / 2;
  std::vector<std::int64_t> buckets;
  for (std::int64_t distance = -config.max_distance; distance <= config.max_distance; ++distance) {
    const std::int64_t bucket = bucket_of(std::abs(distance), each_way, config.max_distance);
    buckets.push_back(distance > 0 && !is_causal ? each_way + bucket : bucket);
  }
  _buckets = ops::Constant(at::tensor(buckets));
}

at::Tensor DistanceBias::table() const {
  return _weight.index_select(0, _buckets.on(_weight.device())).t().contiguous();
}

at::Tensor DistanceBias::scores(const at::Tensor& table, std::int64_t queries, std::int64_t longest) {
  const std::int64_t middle = table.size(1) / 2;
  const std::int64_t limit = std::min(middle, longest);
  at::Tensor shared = table.slice(1, middle - limit, middle + limit + 1).expand({queries, -1, -1});
  if (!table.is_cpu()) return shared;
  return ops::is_fused_inference(table) ? ops::scratch(shared.sizes()).copy_(shared) : shared.contiguous();
}

}  // namespace zoo::transformer
