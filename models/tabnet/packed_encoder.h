#pragma once

#include <utility>
#include <vector>

#include "models/tabnet/encoder.h"
#include "models/tabnet/kernels/chunk.h"

namespace zoo::tabnet {

/// The encoder's weights as the kernels read them, and the places of their gradients in one buffer.
class PackedEncoder {
 public:
  /// Where a parameter's gradient is in that buffer. A matrix's packed copy has the same place in its own.
  struct Slot {
    at::Tensor parameter;
    std::size_t offset;
    std::size_t stride = 0;  ///< 0 for a vector.
    bool is_transposed = false;

    /// A view in the parameter's shape.
    at::Tensor part_of(const at::Tensor& buffer) const;
    /// Adds its part of `buffer` to the parameter's contiguous gradient.
    void add_to_gradient(const float* buffer) const;
  };

  PackedEncoder(const Encoder& encoder, bool is_training);

  const kernels::Kernels kernels = kernels::best_kernels();
  kernels::Network network;
  std::vector<Slot> slots;
  /// With their statistics' offsets; the input's first.
  std::vector<std::pair<const BatchNorm*, std::size_t>> norms;
  std::size_t gradient_size = 0;
  std::size_t statistics_size = 0;

 private:
  kernels::PackedLayer add_norm(const BatchNorm& norm);
  kernels::PackedLayer add_layer(const LinearBatchNorm& layer, bool is_transposed);
  void pack_matrices();

  at::Tensor _matrices;
};

}  // namespace zoo::tabnet
