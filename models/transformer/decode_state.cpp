#include "models/transformer/decode_state.h"

#include <algorithm>

namespace zoo::transformer {

search::Step DecodeState::advance(std::span<const search::Row> rows, std::span<const search::Token> more,
                                  Wanted wanted) {
  Queries queries{.cached = _history.extend(rows, 1 + std::ssize(more))};
  queries.positions = _history.positions();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    queries.tokens.push_back(rows[i].token);
    queries.tokens.insert(queries.tokens.end(), more.begin(), more.end());
    if (i + 1 < rows.size() && rows[i + 1].input == rows[i].input) continue;
    queries.spans.append(std::ssize(queries.tokens) - queries.spans.rows());
    queries.inputs.push_back(rows[i].input);
  }
  for (const std::int64_t input : std::exchange(_inputs, queries.inputs)) {
    if (!std::ranges::binary_search(_inputs, input)) forget_memory(input);
  }
  return run(queries, wanted);
}

search::Step DecodeState::run_layers(at::Tensor embedded, std::int64_t longest, Wanted wanted) {
  const at::Tensor bias =
      _bias_table.defined() ? DistanceBias::scores(_bias_table, embedded.size(0), longest) : _bias_table;
  ops::Residual x{std::move(embedded)};
  search::Step step;
  const auto& layers = decoder.layers();
  for (std::size_t i = 0; i < layers.size(); ++i) {
    layers[i]->attention->step(x, bias,
                               [&](const at::Tensor& projected, const ops::AttentionOptions& options) {
                                 const std::int64_t width = projected.size(1) / 3;
                                 return attend_to_past(i, projected.narrow(1, 0, width),
                                                       projected.narrow(1, width, 2 * width), options);
                               });
    layers[i]->cross_attention->step(x, [&](const at::Tensor& queries, ops::AttentionOptions options) {
      options.returns_weights = wanted == Wanted::ScoresAndAttention && i + 1 == layers.size();
      ops::AttentionOutput attended = attend_to_memory(i, queries, options);
      if (options.returns_weights) step.attention = attended.weights.mean(1);
      return attended;
    });
    layers[i]->feed_forward->add_to(x);
  }
  if (wanted != Wanted::Nothing) step.scores = decoder.logits(decoder.last_states(x));
  return step;
}

void DecodeState::forget_hypotheses() {
  _history = {};
  _inputs.clear();
}

}  // namespace zoo::transformer
