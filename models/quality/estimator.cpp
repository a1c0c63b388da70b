#include "models/quality/estimator.h"

#include <ATen/ATen.h>

#include <cmath>

#include "models/ops/dropout.h"

namespace zoo::quality {
namespace {

/// Narrow and often dropped whole, since a few thousand labelled sentences are soon learnt by heart.
constexpr std::int64_t embedding_width = 32;
constexpr double first_deviation = 0.1;
constexpr double hter_deviation = 0.2;

}  // namespace

Estimator::Estimator(const Config& config) : _dropout(config.dropout) {
  const std::int64_t width = config.width;
  const transformer::LayerConfig block{.width = width,
                                       .heads = 4,
                                       .feed_forward = width,
                                       .head_size = (width + 3) / 4,
                                       .dropout = config.dropout / 2};
  thresholds = register_buffer("thresholds", at::full({2}, 0.5));
  _source_embedding = register_parameter(
      "source_embedding", at::randn({config.source_vocabulary, embedding_width}) * first_deviation);
  _target_embedding = register_parameter(
      "target_embedding", at::randn({config.target_vocabulary, embedding_width}) * first_deviation);
  _source_features = add<Linear>("source_features", config.source_features + embedding_width, width);
  _target_features = add<Linear>("target_features", config.target_features + embedding_width, width);
  if (config.expert_width > 0) {
    _expert_memory = add<Linear>("expert_memory", config.expert_width, width, 0.3);
    _expert_states = add<Linear>("expert_states", 3 * config.expert_width, width, 0.2);
    _expert_mismatch = add<Linear>("expert_mismatch", Expert::mismatch_width + 1, width);
  }
  if (config.encoder_width > 0) {
    _layer_scores = register_parameter("layer_scores", at::zeros({config.encoder_layers}));
    _encoder_norm =
        add<transformer::LayerNorm>("encoder_norm", transformer::LayerConfig{.width = config.encoder_width});
    _encoder_source = add<Linear>("encoder_source", config.encoder_width, width, 0.5);
    _encoder_target = add<Linear>("encoder_target", config.encoder_width, width, 0.5);
    _sentences = add<Linear>("sentences", config.encoder_width + (2 * width), 2, 0);
  }
  _source_mixer = add<transformer::FeedForward>("source_mixer", block);
  _target_mixer = add<transformer::FeedForward>("target_mixer", block);
  _first = add_recurrence("first", width);
  _narrow = add<Linear>("narrow", 2 * width, width);
  _attention = add<transformer::CrossAttention>("attention", block);
  _second = add_recurrence("second", width);
  // At first, and for ever if no label says otherwise, everything is probably fine.
  _words = add<Linear>("words", 3 * width, 1, 0);
  _gaps = add<Linear>("gaps", 4 * width, 1, 0);
  _words->bias.detach().fill_(-1.5);
  _gaps->bias.detach().fill_(-3);
  _edit_weights = register_parameter("edit_weights", at::tensor({1.0F, 0.5F, 0.0F, 0.0F}));
}

Estimator::Recurrence Estimator::add_recurrence(const std::string& name, std::int64_t width) {
  return {add<transformer::Lstm>(name + "_forward", width, width),
          add<transformer::Lstm>(name + "_backward", width, width)};
}

at::Tensor Estimator::drop(const at::Tensor& x, double share) const {
  return ops::dropout(x, in_training(share * _dropout));
}

at::Tensor Estimator::mix(const std::vector<at::Tensor>& layers) const {
  const std::vector<at::Tensor> weights = _layer_scores.softmax(0).unbind();
  at::Tensor sum = at::zeros_like(layers[0], at::kFloat);
  for (std::size_t i = 0; i < layers.size(); ++i) sum.addcmul_(layers[i], weights[i]);
  return sum;
}

Estimator::Judgement Estimator::operator()(const Input& input, const Expert* expert) const {
  const ops::Ragged& spans = input.target.spans;
  const auto embed = [&](const at::Tensor& table, const at::Tensor& tokens, const at::Tensor& features) {
    return at::cat(
        {table.index_select(0, tokens) * drop(features.new_ones({tokens.size(0), 1})), drop(features, 0.2)},
        1);
  };
  at::Tensor source = (*_source_features)(embed(_source_embedding, input.source.rows, input.source_features));
  at::Tensor x = (*_target_features)(embed(_target_embedding, input.target.rows, input.target_features));
  if (expert != nullptr) {
    const Expert::Features features = expert->read(input.source, input.target);
    const at::Tensor agreement = expert->agreement(features, input.target.rows) * input.is_fair;
    const at::Tensor mismatch =
        at::cat({expert->mismatch(features, input.target.rows) * input.is_fair, input.is_fair}, 1);
    source = source + (*_expert_memory)(drop(features.memory.rows));
    x = x + (*_expert_states)(drop(at::cat({features.states, agreement}, 1))) + (*_expert_mismatch)(mismatch);
  }
  at::Tensor encoded;
  if (_encoder_norm) {
    encoded = drop((*_encoder_norm)(input.target_states), 1.0 / 3);
    source = source + (*_encoder_source)(drop((*_encoder_norm)(input.source_states), 1.0 / 3));
    x = x + (*_encoder_target)(encoded);
  }
  source = (*_source_mixer)(source);
  x = (*_target_mixer)(x);
  x = x + (*_narrow)(drop(in_both_directions(*_first.forward, *_first.backward, drop(x, 0.5), spans)));
  ops::Residual attended{x};
  _attention->add_to(attended, spans, {source, input.source.spans});
  x = attended.settle();
  const at::Tensor states =
      drop(in_both_directions(*_second.forward, *_second.backward, drop(x, 0.5), spans));

  Judgement judgement{(*_words)(at::cat({states, drop(x, 0.5)}, 1)).squeeze(1).to(at::kFloat),
                      (*_gaps)(at::cat({states, states.roll(-1, 0)}, 1)).squeeze(1).to(at::kFloat)};
  // A head of its own would learn the sentences by heart, so HTER follows from the expected number of bad
  // tags.
  const at::Tensor bad_words = judgement.words.sigmoid() * input.is_word;
  const at::Tensor bad_gaps = judgement.gaps.detach().sigmoid() * input.is_word;
  const std::vector<at::Tensor> sums =
      spans.pad(at::stack({bad_words, bad_gaps, input.is_word}, 1)).sum(1).unbind(1);
  const at::Tensor words = sums[2].clamp_min(1);
  judgement.hter =
      ((at::stack({sums[0], sums[1], at::ones_like(words), words}, 1) * _edit_weights).sum(1)) / words;
  if (!_sentences) return judgement;

  // An encoder also knows what no tag shows. The divisor keeps the steps of so wide a layer small.
  const at::Tensor features = at::cat({encoded.to(at::kFloat), states.to(at::kFloat)}, 1);
  const at::Tensor means = spans.pad(features).sum(1) / (sums[2] + 2).unsqueeze(1);
  const at::Tensor opinions = (*_sentences)(means).to(at::kFloat) / std::sqrt(features.size(1) / 8.0);
  judgement.hter = judgement.hter + (hter_deviation * opinions.select(1, 0));
  judgement.scores = opinions.select(1, 1);
  return judgement;
}

}  // namespace zoo::quality
