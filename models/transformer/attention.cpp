#include "models/transformer/attention.h"

#include <cmath>

#include "models/ops/fused.h"
#include "models/ops/key_cache.h"

namespace zoo::transformer {
namespace {

double score_scale(const LayerConfig& config) {
  return std::sqrt(static_cast<double>(config.heads) / static_cast<double>(config.attention_width()));
}

void store(at::Tensor& cache, const CacheRows& rows, const at::Tensor& keys_values) {
  if (!cache.defined() || cache.size(0) < rows.capacity) {
    at::Tensor larger = ops::empty_cache(keys_values, rows.capacity);
    if (cache.defined()) larger.narrow(0, 0, cache.size(0)).copy_(cache);
    cache = std::move(larger);
  }
  ops::store_in_cache(keys_values, cache, rows.added);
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
  return leave(x, *_output, context);
}

at::Tensor SelfAttention::operator()(const at::Tensor& x, const ops::Ragged& spans,
                                     const at::Tensor& distance_bias) const {
  const at::Tensor projected = (*_projection)(enter(x));
  return finish(x, ops::self_attention(projected, spans, options_for(projected, distance_bias)));
}

at::Tensor SelfAttention::step(const at::Tensor& x, at::Tensor& cache, const CacheRows& rows,
                               const at::Tensor& distance_bias) const {
  const std::int64_t width = config.attention_width();
  const at::Tensor projected = (*_projection)(enter(x));
  store(cache, rows, projected.narrow(1, width, 2 * width));
  return finish(x, ops::cached_attention(projected.narrow(1, 0, width), cache, rows.history,
                                         options_for(projected, distance_bias)));
}

CrossAttention::CrossAttention(const LayerConfig& layer_config)
    : ResidualBlock(layer_config),
      _queries(add_input("queries", config.attention_width(), {}, std::sqrt(0.5))),
      _keys_values(add_input("keys_values", config.attention_width(), {"keys", "values"}, std::sqrt(0.75))),
      _output(add_output("output", config.attention_width())) {}

at::Tensor CrossAttention::operator()(const Sequences& x, const Sequences& memory,
                                      const AttentionWatcher& watch) const {
  const ops::AttentionOptions options{config.heads, score_scale(config), false,
                                      in_training(config.attention_dropout)};
  const at::Tensor queries = (*_queries)(enter(x.rows));
  const at::Tensor keys_values = (*_keys_values)(memory.rows);
  if (watch) {
    const auto by_head = [&](const at::Tensor& rows) {
      return rows.unflatten(1, {config.heads, -1}).transpose(0, 1);
    };
    watch(by_head(queries * options.scale), by_head(keys_values.narrow(1, 0, config.attention_width())));
  }
  return leave(x.rows, *_output,
               ops::cross_attention(queries, x.spans, keys_values, memory.spans, options).context);
}

void CrossAttention::pack(const Sequences& memory, std::int64_t first, ops::PackedMemory& packed) const {
  // A few sequences at a time, so that their keys and values are never all there twice.
  constexpr std::int64_t enough_rows = 512;
  const bool is_in_parts = ops::is_fused(memory.rows);
  for (std::size_t next = 0; next < memory.spans.size();) {
    const std::int64_t number = first + static_cast<std::int64_t>(next);
    const std::int64_t begin = memory.spans[next].begin;
    ops::Ragged part;
    do {
      part.add({memory.spans[next].begin - begin, memory.spans[next].size});
    } while (++next < memory.spans.size() && (!is_in_parts || part.rows() < enough_rows));
    packed.add(number, (*_keys_values)(memory.rows.narrow(0, begin, part.rows())), part);
  }
}

at::Tensor CrossAttention::step(const Sequences& x, ops::PackedMemory& memory,
                                const std::vector<std::int64_t>& sequences, at::Tensor* weights) const {
  const ops::AttentionOutput attended = memory.attend(
      (*_queries)(enter(x.rows)), x.spans, sequences,
      {.heads = config.heads, .scale = score_scale(config), .returns_weights = weights != nullptr});
  if (weights != nullptr) *weights = attended.weights.mean(1);
  return leave(x.rows, *_output, attended.context);
}

}  // namespace zoo::transformer
