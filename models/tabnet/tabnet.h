#pragma once

#include <torch/nn/module.h>

#include <vector>

#include "models/tables/embedder.h"
#include "models/tabnet/encoder.h"

namespace zoo::tabnet {

using tables::Feature;

struct Prediction {
  at::Tensor output;   ///< [rows, outputs]; without a head, the decision.
  at::Tensor entropy;  ///< See Encoding.
};

/// TabNet (Arik and Pfister, 2021), with the parameter names and the arithmetic of pytorch-tabnet 4.1.
class TabNet : public torch::nn::Module {
 public:
  /// Each of `grouped` lists features that attention selects as one; every other feature stands alone.
  /// With no outputs, it has no head.
  TabNet(const Config& config, const std::vector<Feature>& features,
         const std::vector<std::vector<std::size_t>>& grouped, std::int64_t outputs);

  /// features: [rows, features], with a category as its code. Uses the fused kernels where they apply.
  Prediction forward(const at::Tensor& features);
  Prediction forward_reference(const at::Tensor& features);

  /// [rows, groups], outside training. See Encoding::importance.
  at::Tensor explain(const at::Tensor& features);

  /// Adds the layers that pretraining needs.
  void add_decoder(std::size_t shared_layers, std::size_t independent_layers);
  /// [rows]: how far the groups where `hidden` [rows, groups] is 1 are from what the others suggest.
  at::Tensor reconstruction_loss(const at::Tensor& features, const at::Tensor& hidden);

  std::int64_t group_count() const { return static_cast<std::int64_t>(_encoder.groups.size()); }
  /// One per feature; undefined for a number.
  const std::vector<at::Tensor>& embeddings() const { return _embeddings; }
  const Encoder& encoder() const { return _encoder; }
  /// Undefined without a head.
  const at::Tensor& final_mapping() const { return _final_mapping; }

 private:
  at::Tensor add(const std::string& name, const at::Tensor& tensor, bool is_parameter = true);
  BatchNorm add_norm(const std::string& name, std::int64_t size);
  std::vector<LinearBatchNorm> add_transformer(const std::string& name, const std::vector<at::Tensor>& shared,
                                               std::size_t layer_count, std::int64_t inputs,
                                               std::int64_t hidden);
  Encoding encode(const at::Tensor& x, EncodingOptions options) const;
  Prediction finish(const Encoding& encoding) const;

  std::vector<at::Tensor> _embeddings;
  tables::Lookup _lookup;
  Encoder _encoder;
  at::Tensor _final_mapping;
  std::vector<std::vector<LinearBatchNorm>> _decoder;  // One transformer per step.
  at::Tensor _reconstruction;
};

}  // namespace zoo::tabnet
