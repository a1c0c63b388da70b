#pragma once

#include <ATen/ATen.h>

#include <vector>

namespace zoo::ops {

/// A linear layer in int8, with a scale for each output. Inputs get a scale for each row, so no row's result
/// depends on another. Inputs have bits to spare, so each takes over some of the size of its weights, which
/// then use their 8 bits evenly. It is for float32 on the CPU, and has no gradient.
class QuantisedLinear {
 public:
  /// `weight` is [out, in]. The bias may be undefined.
  QuantisedLinear(const at::Tensor& weight, const at::Tensor& bias);

  at::Tensor operator()(const at::Tensor& x) const;

 private:
  std::int64_t _inputs;
  std::int64_t _outputs;
  at::Tensor _panels;  // [outputs, inputs], both padded; see kernels::QuantisedProduct.
  std::vector<float> _input_factors;
  at::Tensor _scales;
  at::Tensor _bias;
};

}  // namespace zoo::ops
