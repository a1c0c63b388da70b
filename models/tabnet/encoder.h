#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "models/ops/constant.h"
#include "models/tabnet/config.h"

namespace zoo::tabnet {

struct BatchNorm {
  at::Tensor weight;
  at::Tensor bias;
  at::Tensor running_mean;
  at::Tensor running_var;
  at::Tensor batches_tracked;
};

/// A linear map without bias, and the ghost batch norm behind it.
struct LinearBatchNorm {
  at::Tensor weight;  ///< [outputs, inputs]. The shared layers of all transformers hold the same tensor.
  BatchNorm norm;
};

struct Encoder {
  Config config;
  Groups groups;
  ops::Constant group_of;  ///< [columns], as `share_of`: what `groups` says, by column.
  ops::Constant share_of;
  BatchNorm input_norm;
  std::vector<std::vector<LinearBatchNorm>> transformers;  ///< The initial splitter, then one per step.
  std::vector<LinearBatchNorm> attention;                  ///< One per step.
};

struct EncodingOptions {
  bool is_training = false;
  at::Tensor prior;  ///< [rows, groups], in place of ones. It gets no gradient.
  bool keeps_steps = false;
  bool explains = false;  ///< Outside training only.
};

struct Encoding {
  at::Tensor decision;    ///< [rows, n_d], summed over steps; or [steps, rows, n_d].
  at::Tensor entropy;     ///< Of the masks: the sum over rows of the mean over steps.
  at::Tensor importance;  ///< If it explains, [rows, groups]: the masks, each weighed by its step's decision.
};

/// In plain libtorch operators, for any device and type, with a GPU's kernels for masks and ghost batches.
/// x: [rows, columns].
Encoding encode_reference(const Encoder& encoder, const at::Tensor& x, const EncodingOptions& options);

/// The same in fused CPU kernels, for float32. It has a backward pass in training only, which is
/// for `backward()`: gradient tensors that exist during the forward pass are added to directly.
Encoding encode_fused(const Encoder& encoder, const at::Tensor& x, const EncodingOptions& options);

/// One feature transformer, in plain operators.
at::Tensor transform(const std::vector<LinearBatchNorm>& layers, at::Tensor x, const Config& config,
                     bool is_training);

/// The same in training, for float32 on the CPU.
at::Tensor transform_fused(const std::vector<LinearBatchNorm>& layers, at::Tensor x, const Config& config);

/// running = (1 - momentum) * running + momentum * batch's, for each batch's means followed by its variances.
void update_running(const BatchNorm& norm, const float* statistics, std::size_t stride, std::size_t batches,
                    float momentum);

/// Over the last dimension.
at::Tensor select_features(const at::Tensor& logits, Mask mask);

}  // namespace zoo::tabnet
