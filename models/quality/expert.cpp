#include "models/quality/expert.h"

#include <ATen/ATen.h>

namespace zoo::quality {
namespace {

constexpr std::int64_t logits_at_once = std::int64_t{1} << 20U;

}  // namespace

Expert::Expert(const Config& config)
    : _source_embedding(
          add<transformer::Embedding>("source_embedding", config.source_vocabulary, config.layer)),
      _target_embedding(
          add<transformer::Embedding>("target_embedding", config.target_vocabulary, config.layer)),
      _encoder(add<transformer::Encoder>("encoder", config.layer, config.layers)),
      _forward(add<transformer::Decoder>("forward", config.layer, config.layers, _target_embedding,
                                         /*ties_output=*/true)),
      _backward(add<transformer::Decoder>("backward", config.layer, config.layers, _target_embedding,
                                          /*ties_output=*/true)),
      _join(add<transformer::Linear>("join", 4 * config.layer.width, config.layer.width)),
      _norm(add<transformer::LayerNorm>("norm", config.layer)),
      _output(add<transformer::Linear>("output", _target_embedding->weight)) {}

Expert::Features Expert::read(const Sequences& source, const Sequences& target) const {
  const ops::Ragged& spans = target.spans;
  const Sequences memory = (*_encoder)({(*_source_embedding)(source.rows, source.spans), source.spans});
  const at::Tensor left = (*_forward)(target, memory);
  const at::Tensor right = spans.reverse((*_backward)({spans.reverse(target.rows), spans}, memory));
  const at::Tensor embedded =
      _target_embedding->weight.index_select(0, target.rows) * std::sqrt(left.size(1));
  // Rolling crosses into another sequence only at the markers.
  const at::Tensor around =
      at::cat({at::cat({left, embedded}, 1).roll(1, 0), at::cat({right, embedded}, 1).roll(-1, 0)}, 1);
  return {memory, at::cat({left, right}, 1), (*_norm)(at::gelu((*_join)(around)))};
}

ops::SequenceLoss Expert::loss(const Features& features, const at::Tensor& tokens, const at::Tensor& words,
                               double smoothing) const {
  return ops::projected_loss(features.latent.index_select(0, words), _output->weight, _output->bias,
                             tokens.index_select(0, words), smoothing);
}

at::Tensor Expert::agreement(const Features& features, const at::Tensor& tokens) const {
  return features.latent * _output->weight.index_select(0, tokens) * std::sqrt(features.latent.size(1));
}

at::Tensor Expert::mismatch(const Features& features, const at::Tensor& tokens) const {
  const at::NoGradGuard no_gradients;
  std::vector<at::Tensor> parts;
  const std::int64_t step = std::max<std::int64_t>(logits_at_once / _output->weight.size(0), 32);
  for (std::int64_t first = 0; first < tokens.size(0); first += step) {
    const at::Tensor scores =
        (*_output)(features.latent.slice(0, first, first + step)).log_softmax(1, at::kFloat);
    parts.push_back(at::cat(
        {scores.gather(1, tokens.slice(0, first, first + step).unsqueeze(1)), scores.amax(1, true)}, 1));
  }
  const std::vector<at::Tensor> own_and_best = at::cat(parts).chunk(2, 1);
  const at::Tensor gap = own_and_best[0] - own_and_best[1];
  // A steep slope in place of a step, so that rounding cannot flip it.
  return at::cat({own_and_best[0] / 2, own_and_best[1], gap / 2, (1 + (4 * gap)).relu()}, 1);
}

}  // namespace zoo::quality
