#include "models/text/bert.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <utility>

#include "models/ops/dropout.h"
#include "models/ops/fused.h"
#include "zoo/parallel.h"
#include "zoo/turns.h"

namespace zoo::text {
namespace {

/// Few enough for their states to stay in a core's cache, and enough to hide the reading of the weights.
constexpr std::int64_t rows_per_group = 384;

transformer::LayerConfig without_dropout(transformer::LayerConfig config) {
  config.dropout = 0;
  return config;
}

/// Neighbouring sequences, whose spans count from `first_row`.
struct Group {
  std::int64_t first_row = 0;
  ops::Ragged spans;
};

/// At most `count`, of about equal size.
std::vector<Group> groups_of(const ops::Ragged& spans, std::int64_t count) {
  std::vector<Group> groups;
  for (std::int64_t current = -1; const auto [begin, size] : spans) {
    const std::int64_t own = (begin + (size / 2)) * count / spans.rows();
    if (std::exchange(current, own) != own) groups.push_back({begin});
    groups.back().spans.append(size);
  }
  return groups;
}

}  // namespace

BertEmbeddings::BertEmbeddings(const BertConfig& config)
    : _tokens(add<transformer::Embedding>("tokens", config.vocabulary, without_dropout(config.layer))),
      _types(register_parameter("types", at::zeros({config.token_types, config.layer.width}))),
      _norm(add<transformer::LayerNorm>("norm", config.layer)),
      _dropout(config.layer.dropout) {
  _tokens->weight.set_requires_grad(false);
}

at::Tensor BertEmbeddings::operator()(const transformer::Sequences& tokens, const at::Tensor& types) const {
  const bool has_types = types.defined() && _types.size(0) > 1;
  const at::Tensor sum =
      (*_tokens)(tokens.rows, tokens.spans) + (has_types ? _types.index_select(0, types) : _types[0]);
  return ops::dropout((*_norm)(sum), in_training(_dropout));
}

Bert::Bert(const BertConfig& config)
    : _embeddings(add<BertEmbeddings>("embeddings", config)),
      _layers(add_stack<transformer::EncoderLayer>("layer", config.layers, config.layer)) {}

std::vector<at::Tensor> Bert::operator()(const transformer::Sequences& tokens, const at::Tensor& types,
                                         bool wants_layers) const {
  at::Tensor x = (*_embeddings)(tokens, types);
  const bool is_many = tokens.spans.size() > 1 && x.size(0) > rows_per_group;
  return is_many && ops::is_fused_inference(x) && !_embeddings->is_training()
             ? in_groups(x, tokens.spans, wants_layers)
             : through_layers(std::move(x), tokens.spans, wants_layers);
}

std::vector<at::Tensor> Bert::through_layers(at::Tensor x, const ops::Ragged& spans,
                                             bool wants_layers) const {
  std::vector<at::Tensor> states;
  for (const auto& layer : _layers) {
    if (wants_layers) states.push_back(x);
    x = (*layer)(x, spans, {});
  }
  states.push_back(std::move(x));
  return states;
}

/// Each thread takes a few sequences through all layers, so none waits for another between them.
std::vector<at::Tensor> Bert::in_groups(const at::Tensor& x, const ops::Ragged& spans,
                                        bool wants_layers) const {
  const std::size_t threads = thread_count();
  const std::int64_t rows_per_round = static_cast<std::int64_t>(threads) * rows_per_group;
  const std::int64_t rounds = (x.size(0) + rows_per_round - 1) / rows_per_round;
  const std::vector<Group> groups = groups_of(spans, rounds * static_cast<std::int64_t>(threads));
  std::vector<at::Tensor> states(wants_layers ? _layers.size() + 1 : 1);
  for (at::Tensor& layer : states) layer = at::empty_like(x);

  for (std::size_t first = 0; first < groups.size(); first += threads) {
    give_way();
    const std::size_t count = std::min(threads, groups.size() - first);
    parallel_parts(count, count, [&](std::size_t part, std::size_t /*begin*/, std::size_t /*end*/) {
      const at::NoGradGuard no_gradients;
      const Group& group = groups[first + part];
      const auto own = [&](const at::Tensor& all) {
        return all.narrow(0, group.first_row, group.spans.rows());
      };
      const std::vector<at::Tensor> found = through_layers(own(x), group.spans, wants_layers);
      for (std::size_t i = 0; i < found.size(); ++i) own(states[i]).copy_(found[i]);
    });
  }
  return states;
}

}  // namespace zoo::text
