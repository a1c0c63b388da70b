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

  explicit RealMlp(const Config& config);

  /// [rows, numbers] and [rows, others], each with a spread of about 1, to [rows, outputs].
  at::Tensor operator()(const at::Tensor& numbers, const at::Tensor& others) const;

 private:
  struct Layer {
    at::Tensor weight;
    at::Tensor bias;
  };

  at::Tensor embed(const at::Tensor& numbers) const;

  Config _config;
  at::Tensor _frequencies;  // [numbers, waves, 1], as the phases.
  at::Tensor _phases;
  at::Tensor _mixing;  // [numbers, embedding, waves]
  at::Tensor _scales;
  std::vector<Layer> _layers;
};

}  // namespace zoo::tables
