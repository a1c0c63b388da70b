#include "models/tabnet/packed_encoder.h"

#include <ATen/ATen.h>

#include <algorithm>

namespace zoo::tabnet {
namespace {

std::size_t to_cache_lines(std::size_t floats) {
  return (floats + 15) / 16 * 16;
}

}  // namespace

at::Tensor PackedEncoder::Slot::part_of(const at::Tensor& buffer) const {
  const auto step = static_cast<std::int64_t>(stride);
  const at::IntArrayRef sizes = parameter.sizes();
  if (stride == 0) return buffer.as_strided(sizes, {1}, offset);
  return is_transposed ? buffer.as_strided(sizes, {1, step}, offset)
                       : buffer.as_strided(sizes, {step, 1}, offset);
}

void PackedEncoder::Slot::add_to_gradient(const float* buffer) const {
  float* gradient = parameter.grad().data_ptr<float>();
  const std::size_t columns = parameter.sizes().back();
  const std::size_t rows = parameter.numel() / columns;
  const std::size_t row_step = is_transposed ? 1 : stride;
  const std::size_t column_step = is_transposed ? stride : 1;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      gradient[(row * columns) + column] += buffer[offset + (row * row_step) + (column * column_step)];
    }
  }
}

PackedEncoder::PackedEncoder(const Encoder& encoder, bool is_training)
    : network{.config = encoder.config, .groups = &encoder.groups, .is_training = is_training} {
  network.input = add_norm(encoder.input_norm);
  for (const std::vector<LinearBatchNorm>& transformer : encoder.transformers) {
    for (const LinearBatchNorm& layer : transformer) {
      network.glu.push_back(add_layer(layer, /*is_transposed=*/true));
    }
  }
  for (const LinearBatchNorm& layer : encoder.attention) {
    network.attention.push_back(add_layer(layer, /*is_transposed=*/false));
  }
  pack_matrices();
}

kernels::PackedLayer PackedEncoder::add_norm(const BatchNorm& norm) {
  const auto features = static_cast<std::size_t>(norm.weight.numel());
  const kernels::PackedLayer layer{.gain = norm.weight.const_data_ptr<float>(),
                                   .bias = norm.bias.const_data_ptr<float>(),
                                   .running_mean = norm.running_mean.const_data_ptr<float>(),
                                   .running_var = norm.running_var.const_data_ptr<float>(),
                                   .features = features,
                                   .norm_gradient = gradient_size,
                                   .statistics = statistics_size};
  slots.push_back({norm.weight, gradient_size});
  slots.push_back({norm.bias, gradient_size + features});
  norms.emplace_back(&norm, statistics_size);
  gradient_size += to_cache_lines(2 * features);
  statistics_size += to_cache_lines(2 * features);
  return layer;
}

kernels::PackedLayer PackedEncoder::add_layer(const LinearBatchNorm& layer, bool is_transposed) {
  kernels::PackedLayer packed = add_norm(layer.norm);
  packed.matrix.width = layer.weight.size(is_transposed ? 0 : 1);
  packed.matrix.stride = kernels.padded(packed.matrix.width);
  const auto shared =
      std::ranges::find_if(slots, [&](const Slot& slot) { return slot.parameter.is_same(layer.weight); });
  packed.matrix_gradient = shared != slots.end() ? shared->offset : gradient_size;
  if (shared == slots.end()) {
    slots.push_back({layer.weight, gradient_size, packed.matrix.stride, is_transposed});
    gradient_size += to_cache_lines(layer.weight.size(is_transposed ? 1 : 0) * packed.matrix.stride);
  }
  return packed;
}

void PackedEncoder::pack_matrices() {
  _matrices = at::empty({static_cast<std::int64_t>(gradient_size)}, at::kFloat);
  float* packed = _matrices.data_ptr<float>();
  std::fill_n(packed, gradient_size, 0.0F);
  for (const Slot& slot : slots) {
    if (slot.stride == 0) continue;
    const c10::MaybeOwned<at::Tensor> weight = slot.parameter.expect_contiguous();
    const float* values = weight->const_data_ptr<float>();
    const std::size_t rows = weight->size(0);
    const std::size_t columns = weight->size(1);
    if (slot.is_transposed) {
      kernels.transpose(values, columns, rows, columns, packed + slot.offset, slot.stride);
      continue;
    }
    for (std::size_t row = 0; row < rows; ++row) {
      std::copy_n(values + (row * columns), columns, packed + slot.offset + (row * slot.stride));
    }
  }
  for (auto* layers : {&network.glu, &network.attention}) {
    for (kernels::PackedLayer& layer : *layers) layer.matrix.values = packed + layer.matrix_gradient;
  }
}

}  // namespace zoo::tabnet
