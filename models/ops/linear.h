#pragma once

#include <ATen/ATen.h>
#include <memory>
#include <optional>

#include "models/ops/activation_kind.h"

namespace zoo::ops {

class Int8Matrix;

/// x [..., in] x weight [out, in]^T + bias [out]. The bias may be undefined.
at::Tensor linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias = {});

/// y + linear(x, weight), which may overwrite `y`.
at::Tensor add_linear(const at::Tensor& y, const at::Tensor& x, const at::Tensor& weight);

/// What follows a linear layer: activation(y) + residual, each if it is given.
struct Epilogue {
  std::optional<Activation> activation;
  at::Tensor residual;
  /// In place of those two: the results are logits, whose highest must be told apart. Half precision does not
  /// round them, and int8 computes those again in float32.
  bool gives_scores = false;

  /// As operators of their own. It may overwrite `y`.
  at::Tensor operator()(at::Tensor y) const;
};

/// A linear layer with its weight in the order that the kernel reads it, which pays when few rows are
/// multiplied at a time. It has no gradient. Unless it is in int8, it gives the bits that `linear` gives.
class PackedLinear {
 public:
  PackedLinear(const at::Tensor& weight, const at::Tensor& bias, bool in_int8 = false);

  at::Tensor operator()(const at::Tensor& x, const Epilogue& epilogue = {}) const;

 private:
  at::Tensor _weight;
  at::Tensor _bias;
  at::Tensor _rounded_bias;
  at::Tensor _packed;  // For the CPU's float32, or for scores on a GPU.
  std::shared_ptr<const Int8Matrix> _int8;
};

}  // namespace zoo::ops
