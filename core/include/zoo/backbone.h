#pragma once

#include <torch/nn/module.h>

#include <cstdint>
#include <vector>

namespace zoo {

/// Sequences that lie end to end, without padding.
struct PackedSequences {
  at::Tensor values;                  ///< [elements, ...], on the network's device.
  std::vector<std::int64_t> lengths;  ///< They add up to the elements.
};

/// A pretrained encoder that any family may build on. A task registers it as a part of its network.
class Backbone : public torch::nn::Module {
 public:
  struct Input {
    PackedSequences sequences;  ///< Token ids, or a recording's samples at 16 kHz.
    at::Tensor types;           ///< Encoding::types. It may be undefined.
    bool wants_layers = false;
  };

  struct Output {
    PackedSequences states;          ///< [elements, width]. For sound, an element is a frame.
    std::vector<at::Tensor> layers;  ///< If wanted: the first layer's input, then each layer's output.
  };

  ~Backbone() override;

  virtual std::int64_t width() const = 0;
  virtual std::int64_t depth() const = 0;
  /// The most elements that a sequence may have.
  virtual std::int64_t max_length() const = 0;

  /// The module's mode tells training from evaluation.
  virtual Output encode(const Input& input) const = 0;

  /// Call it from Task::freeze.
  virtual void freeze();
};

}  // namespace zoo
