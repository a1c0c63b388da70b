#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "models/transformer/embedding.h"
#include "models/transformer/encoder.h"

namespace zoo::text {

struct BertConfig {
  transformer::LayerConfig layer;  ///< With learnt positions, and the norms after the sums.
  std::int64_t layers = 0;
  std::int64_t vocabulary = 0;
  std::int64_t token_types = 1;
};

/// The sum of a token's, its position's and its type's, normalised.
class BertEmbeddings : public transformer::Layer {
 public:
  /// The tokens' table gets no gradient: it is most of a multilingual model, and a batch needs few rows of
  /// it.
  explicit BertEmbeddings(const BertConfig& config);

  at::Tensor operator()(const transformer::Sequences& tokens, const at::Tensor& types) const;

 private:
  std::shared_ptr<transformer::Embedding> _tokens;
  at::Tensor _types;
  std::shared_ptr<transformer::LayerNorm> _norm;
  double _dropout;
};

/// The encoder of BERT (Devlin and others, 2019), which RoBERTa and XLM-R share.
class Bert : public transformer::Layer {
 public:
  explicit Bert(const BertConfig& config);

  /// The last layer's states, [elements, width]; with `wants_layers`, after the input of each layer.
  /// Undefined `types` are all 0.
  std::vector<at::Tensor> operator()(const transformer::Sequences& tokens, const at::Tensor& types,
                                     bool wants_layers) const;

 private:
  std::vector<at::Tensor> through_layers(at::Tensor x, const ops::Ragged& spans, bool wants_layers) const;
  std::vector<at::Tensor> in_groups(const at::Tensor& x, const ops::Ragged& spans, bool wants_layers) const;

  std::shared_ptr<BertEmbeddings> _embeddings;
  std::vector<std::shared_ptr<transformer::EncoderLayer>> _layers;
};

}  // namespace zoo::text
