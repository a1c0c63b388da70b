#pragma once

#include <torch/nn/module.h>

#include <vector>

namespace zoo::tables {

/// An MLP after RealMLP (Holzmüller, Grinsztajn and Steinwart, 2024): periodic embeddings of the numbers, a
/// learnt scale for each input, and weights of unit variance. Its parts learn at different rates, which
/// here are constant factors on the parameters.
class RealMlp : public torch::nn::Module {
 public:
  struct Config {
    std::int64_t numbers = 0;
    std::int64_t others = 0;  ///< Inputs that get no periodic embedding.
    std::int64_t layers = 3;
    std::int64_t width = 256;
    std::int64_t outputs = 1;
    double dropout = 0;
  };

  struct Layer {
    at::Tensor weight;
    at::Tensor bias;
  };

  struct Weights {
    at::Tensor frequencies;  ///< [numbers, waves, 1], as the phases.
    at::Tensor phases;
    at::Tensor mixing;  ///< [numbers, embedding, waves]
    at::Tensor scales;
    std::vector<Layer> layers;
  };

  explicit RealMlp(const Config& config);

  /// [rows, numbers] and [rows, others], each with a spread of about 1, to [rows, outputs].
  at::Tensor operator()(const at::Tensor& numbers, const at::Tensor& others) const;

  /// The parameters times their constant factors.
  Weights effective_weights() const;

 private:
  Config _config;
  Weights _parameters;
};

}  // namespace zoo::tables
