#include "models/transformer/attention.h"

#include <cmath>

namespace zoo::transformer {
namespace {

double score_scale(const LayerConfig& config) {
  return std::sqrt(static_cast<double>(config.heads) / static_cast<double>(config.attention_width()));
}

}  // namespace

SelfAttention::SelfAttention(const LayerConfig& layer_config, bool is_causal)
    : ResidualBlock(layer_config),
      _is_causal(is_causal),
      _projection(add_input("projection", config.attention_width(), {"queries", "keys", "values"})),
      _output(add_output("output", config.attention_width())) {
  if (config.positions != Positions::Relative) return;
  const auto table = [&] {
    return at::randn({(2 * config.max_distance) + 1, config.attention_width() / config.heads}) *
           score_scale(config);
  };
  _distance_keys = register_parameter("distance_keys", table());
  _distance_values = register_parameter("distance_values", table());
}

void SelfAttention::add_to(ops::Residual& x, const ops::Ragged& spans,
                           const at::Tensor& distance_bias) const {
  step(x, distance_bias, [&](const at::Tensor& projected, const ops::AttentionOptions& options) {
    return ops::self_attention(projected, spans, options);
  });
}

void SelfAttention::step(ops::Residual& x, const at::Tensor& distance_bias, Attend attend) const {
  const at::Tensor projected = (*_projection)(enter(x));
  ops::AttentionOptions options{config.heads, score_scale(config), _is_causal,
                                in_training(config.attention_dropout), distance_bias};
  options.sums_by_distance = _distance_values.defined();
  if (_distance_keys.defined()) {
    const at::Tensor queries =
        projected.narrow(1, 0, config.attention_width()).unflatten(1, {config.heads, -1});
    options.distance_scores = ops::linear(queries, _distance_keys);
  }
  const ops::AttentionOutput attended = attend(projected, options);
  at::Tensor context = attended.context;
  if (_distance_values.defined()) {
    context = context + ops::linear(attended.distance_weights, _distance_values.t()).flatten(1);
  }
  leave(x, *_output, context);
}

CrossAttention::CrossAttention(const LayerConfig& layer_config)
    : ResidualBlock(layer_config),
      _queries(add_input("queries", config.attention_width(), {}, std::sqrt(0.5))),
      _keys_values(add_input("keys_values", config.attention_width(), {"keys", "values"}, std::sqrt(0.75))),
      _output(add_output("output", config.attention_width())) {}

void CrossAttention::add_to(ops::Residual& x, const ops::Ragged& spans, const Sequences& memory,
                            const AttentionWatcher& watch) const {
  step(x, [&](const at::Tensor& queries, const ops::AttentionOptions& options) {
    const at::Tensor pairs = keys_values(memory.rows);
    if (watch) {
      const auto by_head = [&](const at::Tensor& rows) {
        return rows.unflatten(1, {config.heads, -1}).transpose(0, 1);
      };
      watch(by_head(queries * options.scale), by_head(pairs.narrow(1, 0, config.attention_width())));
    }
    return ops::cross_attention(queries, spans, pairs, memory.spans, options);
  });
}

void CrossAttention::step(ops::Residual& x, Attend attend) const {
  const ops::AttentionOptions options{config.heads, score_scale(config), false,
                                      in_training(config.attention_dropout)};
  leave(x, *_output, attend((*_queries)(enter(x)), options).context);
}

}  // namespace zoo::transformer
