#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "models/ops/int8_choice.h"

namespace zoo::ops {

/// out = activation(product + bias) + residual
struct Int8Output {
  kernels::Rows out;
  std::optional<Activation> activation;
  kernels::MatrixView residual;  ///< May be null.
};

/// A matrix [outputs, inputs] in int8, with a scale for each row. Each row of what it multiplies gets a scale
/// too, so no result depends on another row. Its methods use one thread, and several may call them at once.
class Int8Matrix {
 public:
  using Index = kernels::Index;

  /// Inputs are multiplied by `balance` and weights divided by it, unless it is empty.
  Int8Matrix(Index outputs, Index inputs, std::vector<float> balance = {},
             const kernels::Int8Kernel& kernel = best_int8_kernel());

  Index outputs() const { return _outputs; }
  Index inputs() const { return _inputs; }
  Index strips() const { return kernels::parts_of(_outputs, kernels::strip_width); }

  void set_row(Index output, const float* weights, float bias = 0);

  /// The room that `quantise` needs.
  Index row_bytes() const;
  /// Readies a row of inputs, times `gain`, for `multiply`.
  void quantise(const float* x, std::int8_t* row, float gain = 1) const;

  /// The outputs of some strips, by default all, for quantised rows that follow each other.
  void multiply(const std::int8_t* x, Index rows, const Int8Output& output, Index first_strip = 0,
                Index end_strip = PTRDIFF_MAX) const;

 private:
  kernels::Kernels _kernels = kernels::best_kernels();
  kernels::Int8Kernel _kernel;
  Index _outputs;
  Index _inputs;
  Index _depth;
  std::vector<float> _balance;
  std::vector<float> _inverse_balance;
  std::vector<float> _scales;  // Padded to whole strips, as the bias and the panels.
  std::vector<float> _bias;
  at::Tensor _panels;
};

}  // namespace zoo::ops
