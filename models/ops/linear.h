#pragma once

#include <ATen/ATen.h>

namespace zoo::ops {

/// x [..., in] x weight [out, in]^T + bias [out]. The bias may be undefined.
at::Tensor linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias = {});

/// A copy of a weight in the order that the kernel reads it, which pays when few rows are multiplied at a
/// time. It gives the bits that `linear` gives, and no gradient.
class PackedWeight {
 public:
  explicit PackedWeight(const at::Tensor& weight);

  at::Tensor linear(const at::Tensor& x, const at::Tensor& bias) const;

 private:
  at::Tensor _weight;
  at::Tensor _packed;  // Undefined where there is no fused kernel.
};

}  // namespace zoo::ops
