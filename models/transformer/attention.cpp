#include "models/transformer/attention.h"

#include <cmath>

namespace zoo::transformer {
namespace {

double score_scale(const LayerConfig& config) {
  return std::sqrt(static_cast<double>(config.heads) / static_cast<double>(config.attention_width()));
}

}  // namespace

const at::Tensor& KeyValueCache::append(const at::Tensor& keys_values) {
  const std::int64_t count = keys_values.size(0);
  if (!_rows.defined() || _size + count > _rows.size(0)) {
    const at::Tensor larger = keys_values.new_empty({(2 * _size) + (16 * count), keys_values.size(1)});
    if (_size > 0) larger.narrow(0, 0, _size).copy_(_rows.narrow(0, 0, _size));
    _rows = larger;
  }
  _rows.narrow(0, _size, count).copy_(keys_values);
  _size += count;
  return _rows;
}

SelfAttention::SelfAttention(const LayerConfig& layer_config, bool is_causal)
    : ResidualBlock(layer_config),
      _is_causal(is_causal),
      _projection(add<Linear>("projection", config.width, 3 * config.attention_width())),
      _output(add_output("output", config.attention_width())) {
  if (config.positions != Positions::Relative) return;
  const auto table = [&] {
    return at::randn({(2 * config.max_distance) + 1, config.attention_width() / config.heads}) *
           score_scale(config);
  };
  _distance_keys = register_parameter("distance_keys", table());
  _distance_values = register_parameter("distance_values", table());
}

ops::AttentionOptions SelfAttention::options_for(const at::Tensor& projected,
                                                 const at::Tensor& distance_bias) const {
  ops::AttentionOptions options{config.heads, score_scale(config), _is_causal,
                                in_training(config.attention_dropout), distance_bias};
  options.sums_by_distance = _distance_values.defined();
  if (_distance_keys.defined()) {
    const at::Tensor queries =
        projected.narrow(1, 0, config.attention_width()).unflatten(1, {config.heads, -1});
    options.distance_scores = ops::linear(queries, _distance_keys);
  }
  return options;
}

at::Tensor SelfAttention::finish(const at::Tensor& x, const ops::AttentionOutput& attended) const {
  at::Tensor context = attended.context;
  if (_distance_values.defined()) {
    context = context + ops::linear(attended.distance_weights, _distance_values.t()).flatten(1);
  }
  return leave(x, (*_output)(context));
}

at::Tensor SelfAttention::operator()(const at::Tensor& x, const ops::Ragged& spans,
                                     const at::Tensor& distance_bias) const {
  const at::Tensor projected = (*_projection)(enter(x));
  return finish(x, ops::self_attention(projected, spans, options_for(projected, distance_bias)));
}

at::Tensor SelfAttention::step(const at::Tensor& x, KeyValueCache& cache, const at::Tensor& history,
                               const at::Tensor& distance_bias) const {
  const std::int64_t width = config.attention_width();
  const at::Tensor projected = (*_projection)(enter(x));
  const at::Tensor& keys_values = cache.append(projected.narrow(1, width, 2 * width));
  return finish(x, ops::cached_attention(projected.narrow(1, 0, width), keys_values, history,
                                         options_for(projected, distance_bias)));
}

CrossAttention::CrossAttention(const LayerConfig& layer_config)
    : ResidualBlock(layer_config),
      _queries(add<Linear>("queries", config.width, config.attention_width(), std::sqrt(0.5))),
      _keys_values(add<Linear>("keys_values", config.width, 2 * config.attention_width(), std::sqrt(0.75))),
      _output(add_output("output", config.attention_width())) {}

at::Tensor CrossAttention::operator()(const Sequences& x, const Sequences& memory) const {
  const ops::AttentionOptions options{config.heads, score_scale(config), false,
                                      in_training(config.attention_dropout)};
  return leave(x.rows, (*_output)(ops::cross_attention((*_queries)(enter(x.rows)), x.spans,
                                                       (*_keys_values)(memory.rows), memory.spans, options)
                                      .context));
}

ops::PackedMemory CrossAttention::pack(const Sequences& memory) const {
  return {(*_keys_values)(memory.rows), memory.spans, config.heads};
}

at::Tensor CrossAttention::step(const Sequences& x, const ops::PackedMemory& memory,
                                const std::vector<std::int64_t>& sequences, at::Tensor* weights) const {
  const ops::AttentionOutput attended = memory.attend(
      (*_queries)(enter(x.rows)), x.spans, sequences,
      {.heads = config.heads, .scale = score_scale(config), .returns_weights = weights != nullptr});
  if (weights != nullptr) *weights = attended.weights.mean(1);
  return leave(x.rows, (*_output)(attended.context));
}

}  // namespace zoo::transformer
