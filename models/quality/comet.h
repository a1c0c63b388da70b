#pragma once

#include <string>
#include <vector>

#include "models/ops/ragged.h"
#include "models/transformer/basic_layers.h"

namespace zoo::quality {

/// What COMET (Rei and others, 2020) puts on an encoder: a mix of its layers, and a feed-forward network.
class CometHead : public transformer::Layer {
 public:
  struct Config {
    std::int64_t mixed_layers = 0;
    bool normalises = false;  ///< Each layer before the mix, over all the states of a sequence together.
    std::int64_t inputs = 0;
    std::vector<std::int64_t> sizes;       ///< These two are of each linear layer's output.
    std::vector<std::string> activations;  ///< "tanh", "sigmoid" or "none".
  };

  explicit CometHead(Config config);

  /// Each layer, and the result, is [elements, width].
  at::Tensor mix(const std::vector<at::Tensor>& layers, const ops::Ragged& spans) const;

  /// [rows, inputs] to [rows]
  at::Tensor operator()(at::Tensor x) const;

 private:
  Config _config;
  at::Tensor _mix;
  std::vector<std::shared_ptr<transformer::Linear>> _layers;
};

}  // namespace zoo::quality
