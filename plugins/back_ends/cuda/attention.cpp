#include "plugins/back_ends/cuda/attention.h"

#include <ATen/ATen.h>
#include <ATen/cuda/CUDAContextLight.h>
#include <c10/core/GradMode.h>

namespace zoo::cuda {

at::Tensor attend(const ops::PackedAttention& attention) {
  const auto& [queries, keys, values, query_bounds, key_bounds, longest_queries, longest_keys, scale, dropout,
               is_causal] = attention;
  const std::int64_t size = queries.size(2);
  if (size % 8 != 0 || size > 128 || queries.scalar_type() == at::kDouble ||
      queries.dtype() != keys.dtype()) {
    return {};
  }
  constexpr std::int64_t max_grid = 65'535;
  if (query_bounds.numel() > max_grid) return {};

  if (queries.scalar_type() != at::kFloat &&
      at::cuda::getDeviceProperties(queries.get_device())->major >= 8) {
    return std::get<0>(at::_flash_attention_forward(queries, keys, values, query_bounds, key_bounds,
                                                    longest_queries, longest_keys, dropout, is_causal,
                                                    /*return_debug_mask=*/false, scale));
  }
  // libtorch's own attention never gives this kernel dropout over packed sequences, so that is not relied on.
  if (dropout > 0) return {};
  return std::get<0>(
             at::_efficient_attention_forward(queries.unsqueeze(0), keys.unsqueeze(0), values.unsqueeze(0),
                                              /*bias=*/{}, query_bounds, key_bounds, longest_queries,
                                              longest_keys, 0, /*custom_mask_type=*/is_causal ? 1 : 0,
                                              /*compute_log_sumexp=*/c10::GradMode::is_enabled(), scale))
      .squeeze(0);
}

}  // namespace zoo::cuda
