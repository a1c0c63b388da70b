#pragma once

#include <torch/nn/module.h>

#include <vector>

#include "models/tabnet/embedder.h"
#include "models/tabnet/encoder.h"

namespace zoo::tabnet {

struct Feature {
  std::int64_t categories = 0;  ///< 0 for a number.
  std::int64_t width = 1;       ///< Of its embedding.
};

struct Prediction {
  at::Tensor output;   ///< [rows, outputs]
  at::Tensor entropy;  ///< See Encoding.
};

/// TabNet (Arik and Pfister, 2021), with the parameter names and the arithmetic of pytorch-tabnet 4.1.
class TabNet : public torch::nn::Module {
 public:
  /// Each of `grouped` lists features that attention selects as one; every other feature stands alone.
  TabNet(const Config& config, const std::vector<Feature>& features,
         const std::vector<std::vector<std::size_t>>& grouped, std::int64_t outputs);

  /// features: [rows, features], with a category as its code. Uses the fused kernels where they apply.
  Prediction forward(const at::Tensor& features);
  Prediction forward_reference(const at::Tensor& features);

  /// One per feature; undefined for a number.
  const std::vector<at::Tensor>& embeddings() const { return _embeddings; }

 private:
  at::Tensor add(const std::string& name, const at::Tensor& tensor, bool is_parameter = true);
  BatchNorm add_norm(const std::string& name, std::int64_t size);
  std::vector<Layer> add_transformer(const std::string& name, const std::vector<at::Tensor>& shared,
                                     std::int64_t inputs);

  std::vector<at::Tensor> _embeddings;
  Lookup _lookup;
  Encoder _encoder;
  at::Tensor _final_mapping;
};

}  // namespace zoo::tabnet
