#include "plugins/back_ends/cuda/attention.h"

#include <ATen/ATen.h>
#include <ATen/cuda/CUDAContextLight.h>
#include <c10/core/GradMode.h>

#include "zoo/device.h"

namespace zoo::cuda {
namespace {

bool has_flash_attention(at::ScalarType type) {
  return type != at::kFloat && at::cuda::getDeviceProperties(compute_device().index())->major >= 8;
}

}  // namespace

bool packs(std::int64_t head_size, at::ScalarType type, double dropout) {
  // libtorch's own attention never gives the other kernel dropout over packed sequences, so that is not
  // relied on.
  return head_size % 8 == 0 && head_size <= 128 && type != at::kDouble &&
         (dropout == 0 || has_flash_attention(type));
}

at::Tensor attend(const PackedAttention& attention) {
  const auto& [queries, keys, values, query_bounds, key_bounds, longest_queries, longest_keys, scale, dropout,
               is_causal] = attention;
  if (has_flash_attention(queries.scalar_type())) {
    return std::get<0>(at::_flash_attention_forward(queries, keys, values, query_bounds, key_bounds,
                                                    longest_queries, longest_keys, dropout, is_causal,
                                                    /*return_debug_mask=*/false, scale));
  }
  return std::get<0>(
             at::_efficient_attention_forward(queries.unsqueeze(0), keys.unsqueeze(0), values.unsqueeze(0),
                                              /*bias=*/{}, query_bounds, key_bounds, longest_queries,
                                              longest_keys, 0, /*custom_mask_type=*/is_causal ? 1 : 0,
                                              /*compute_log_sumexp=*/c10::GradMode::is_enabled(), scale))
      .squeeze(0);
}

}  // namespace zoo::cuda
