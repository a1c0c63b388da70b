#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <string>
#include <vector>

#include "models/transformer/config.h"

namespace zoo::transformer {

/// Carries weights from the names of Hugging Face's models to those of the layers here.
struct ForeignWeights {
  /// From a zoo::ForeignModel, which must outlive it.
  template <typename Model>
  static ForeignWeights of(Model& model) {
    return {std::bind_front(&Model::has_tensor, &model), std::bind_front(&Model::tensor, &model),
            std::bind_front(&Model::keep, &model)};
  }

  std::function<bool(const std::string& name)> has;
  std::function<at::Tensor(const std::string& name)> get;
  std::function<void(const std::string& name, const at::Tensor& value)> keep;

  /// One Linear from several side by side, the first times `first_gain`. A missing bias is zero.
  void linear(const std::string& to, const std::vector<std::string>& from, double first_gain = 1) const;
  void norm(const std::string& to, const std::string& from) const;

  /// The layers of an Encoder or a Decoder as Marian and Whisper name them. `from` is "model.encoder" or the
  /// like.
  void bart_layers(const std::string& to, const std::string& from, std::int64_t count, bool is_decoder) const;

  /// A whole stack of T5's. Its attention is not scaled, so the queries and biases are scaled up to make up
  /// for ours.
  void t5_stack(const std::string& name, const LayerConfig& config, std::int64_t count) const;
};

}  // namespace zoo::transformer
