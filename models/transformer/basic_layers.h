#pragma once

#include <torch/nn/module.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/ops/add_norm.h"
#include "models/ops/linear.h"
#include "models/transformer/config.h"
#include "zoo/weights.h"

namespace zoo::transformer {

class Layer : public torch::nn::Module {
 protected:
  /// Makes a child and registers it.
  template <typename Child, typename... Arguments>
  std::shared_ptr<Child> add(const std::string& name, Arguments&&... arguments) {
    return register_module(name, std::make_shared<Child>(std::forward<Arguments>(arguments)...));
  }

  /// `count` children, named PREFIX0, PREFIX1 and so on.
  template <typename Child, typename... Arguments>
  std::vector<std::shared_ptr<Child>> add_stack(const std::string& prefix, std::int64_t count,
                                                const Arguments&... arguments) {
    std::vector<std::shared_ptr<Child>> children;
    children.reserve(count);
    for (std::int64_t i = 0; i < count; ++i) {
      children.push_back(add<Child>(prefix + std::to_string(i), arguments...));
    }
    return children;
  }

  double in_training(double rate) const { return is_training() ? rate : 0; }
};

class Linear : public Layer, public AdaptableLayer {  // NOLINT(misc-multiple-inheritance)
 public:
  /// Glorot's initialisation, times `gain`.
  Linear(std::int64_t inputs, std::int64_t outputs, double gain = 1);
  /// With another layer's weight, which that layer saves.
  explicit Linear(at::Tensor shared_weight);

  at::Tensor operator()(const at::Tensor& x, const ops::Epilogue& epilogue = {}) const;

  /// With any adapters in it, for code that does its own multiplying.
  at::Tensor merged_weight() const;

  /// Whether it is packed for good.
  bool is_frozen() const { return _packed && !_is_packed_for_now; }

  at::Tensor bias;

 private:
  friend std::vector<std::shared_ptr<Linear>> pack_weights(const torch::nn::Module& module);
  friend class TemporaryPacking;
  std::optional<ops::PackedLinear> _packed;
  bool _is_packed_for_now = false;
};

/// Gives the linear layers in `module` packed copies of their weights, which must not change afterwards.
/// Under `--precision int8` those are quantised. Returns the layers that had none before.
std::vector<std::shared_ptr<Linear>> pack_weights(const torch::nn::Module& module);

/// The same for as long as it lives, to decode between the steps of a training.
class TemporaryPacking {
 public:
  explicit TemporaryPacking(const torch::nn::Module& module);
  TemporaryPacking(const TemporaryPacking&) = delete;
  TemporaryPacking& operator=(const TemporaryPacking&) = delete;
  ~TemporaryPacking();

 private:
  std::vector<std::shared_ptr<Linear>> _layers;
};

class LayerNorm : public Layer {
 public:
  explicit LayerNorm(const LayerConfig& config);

  at::Tensor operator()(const at::Tensor& x) const;
  /// See ops::add_norm.
  at::Tensor of_sum(ops::Residual& x, bool is_for_product) const {
    return ops::add_norm(x, _weights, is_for_product);
  }

 private:
  ops::NormWeights _weights;
};

/// A block that is added to its input, with a norm before it or after the sum.
class ResidualBlock : public Layer {
 protected:
  explicit ResidualBlock(const LayerConfig& layer_config);

  /// A layer that reads the block's input: one matrix of `outputs` rows, or one for each of the `parts`.
  std::shared_ptr<Linear> add_input(const std::string& name, std::int64_t outputs,
                                    std::vector<std::string> parts = {}, double gain = 1);
  /// The layer that gives what the block adds.
  std::shared_ptr<Linear> add_output(const std::string& name, std::int64_t inputs);

  /// What the block's first linear layers read.
  at::Tensor enter(ops::Residual& x) const;
  /// Adds `output(hidden)`.
  void leave(ops::Residual& x, const Linear& output, const at::Tensor& hidden) const;

  const LayerConfig config;

 private:
  std::shared_ptr<LayerNorm> _norm;
};

class FeedForward : public ResidualBlock {
 public:
  explicit FeedForward(const LayerConfig& layer_config);

  at::Tensor operator()(const at::Tensor& x) const;
  void add_to(ops::Residual& x) const;

 private:
  std::shared_ptr<Linear> _inner;
  std::shared_ptr<Linear> _outer;
};

}  // namespace zoo::transformer
