#pragma once

#include <torch/nn/module.h>

#include "plugins/tabular/onnx/value.h"
#include "plugins/tabular/schema.h"
#include "plugins/tabular/trees/target_scores.h"

namespace zoo::tabular {

/// Turns features into numbers that trees can split. A number stays as it is. A category or a text becomes
/// a flag for each of its commonest tokens, and if it has more, what they say of the targets and how common
/// they are.
class TreeInputs : public torch::nn::Module {
 public:
  /// It refers to `schema`.
  explicit TreeInputs(const Schema& schema);

  std::int64_t width() const { return _width; }

  /// Both are on the CPU: [rows, features] to [rows, width].
  at::Tensor operator()(const at::Tensor& features) const;
  /// The same in an ONNX graph, without free text.
  onnx::Value trace(const onnx::Value& features) const;

  /// Learns from the training rows, and returns their inputs, none of which has seen its own row's part.
  /// `targets` is [rows, targets], as in a batch.
  at::Tensor fit(const at::Tensor& features, const at::Tensor& targets, std::span<const std::uint8_t> parts);

 private:
  struct Tokens {
    const Column* column;
    std::int64_t feature;
    std::int64_t first_input;  // The flags, and then any scores and the count.
    std::int64_t flags;
    at::Tensor flag_of;  // [tokens]: which flag each sets, or none from `flags` on.
    at::Tensor figures;  // [tokens, scores + 1], or undefined if each token has a flag.
  };

  static TokenRows rows_of(const Tokens& tokens, const at::Tensor& features);
  /// [rows, scores], centred.
  at::Tensor scored_labels(const at::Tensor& targets) const;

  const Schema& _schema;
  std::int64_t _scores = 0;
  std::int64_t _width = 0;
  std::vector<std::int64_t> _numbers;  // The features that are the first inputs.
  std::vector<Tokens> _tokens;
};

}  // namespace zoo::tabular
