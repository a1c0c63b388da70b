#include <ATen/ATen.h>

#include <numbers>

#include "models/tabnet/encoder.h"
#include "models/teams/operators.h"

namespace zoo::tabnet {
namespace {

at::Tensor batch_norm(const BatchNorm& norm, const at::Tensor& x, bool is_training, double momentum) {
  if (is_training) norm.batches_tracked.add_(1);
  return at::batch_norm(x, norm.weight, norm.bias, norm.running_mean, norm.running_var, is_training, momentum,
                        norm_epsilon, /*cudnn_enabled=*/true);
}

at::Tensor apply_layer(const LinearBatchNorm& layer, const at::Tensor& x, const Config& config,
                       bool is_training, bool is_gated) {
  const BatchNorm& norm = layer.norm;
  const at::Tensor mapped = at::linear(x, layer.weight);
  const auto gate = [&](const at::Tensor& normed) { return is_gated ? at::glu(normed) : normed; };
  if (!is_training) return gate(batch_norm(norm, mapped, false, 0));

  const std::vector<std::size_t> bounds = ghost_bounds(x.size(0), config.virtual_batch_size);
  if (teams::supports(mapped)) {
    return teams::ghost_norm(
        mapped, norm.weight, norm.bias,
        {std::ssize(bounds) - 1, static_cast<std::int64_t>(bounds[1]), config.momentum, norm_epsilon,
         is_gated, norm.running_mean, norm.running_var, norm.batches_tracked});
  }
  std::vector<at::Tensor> ghosts;
  for (std::size_t i = 0; i + 1 < bounds.size(); ++i) {
    ghosts.push_back(batch_norm(norm, mapped.slice(0, bounds[i], bounds[i + 1]), true, config.momentum));
  }
  return gate(at::cat(ghosts));
}

}  // namespace

at::Tensor transform(const std::vector<LinearBatchNorm>& layers, at::Tensor x, const Config& config,
                     bool is_training) {
  for (const LinearBatchNorm& layer : layers) {
    const at::Tensor gated = apply_layer(layer, x, config, is_training, /*is_gated=*/true);
    x = &layer == layers.data() ? gated : (x + gated) / std::numbers::sqrt2;
  }
  return x;
}

at::Tensor select_features(const at::Tensor& logits, Mask mask) {
  if (teams::supports(logits)) return teams::sparse_select(logits, mask == Mask::Entmax);
  const at::Tensor z = (logits - logits.detach().amax(-1, true)) * (mask == Mask::Entmax ? 0.5 : 1.0);
  const at::Tensor sorted = std::get<0>(z.detach().sort(-1, /*descending=*/true));
  const at::Tensor ranks = at::arange(1, z.size(-1) + 1, z.options());

  // The threshold if the first `count` logits were the support, from their sum and sum of squares.
  const auto threshold = [&](const at::Tensor& sum, const at::Tensor& squares, const at::Tensor& count) {
    if (mask == Mask::Sparsemax) return (sum - 1) / count;
    return (sum / count) - ((1 - squares + (sum * sum / count)) / count).clamp_min(0).sqrt();
  };
  const at::Tensor candidates = threshold(sorted.cumsum(-1), sorted.square().cumsum(-1), ranks);
  const at::Tensor support_size = (candidates < sorted).sum(-1, true).clamp_min(1);
  const at::Tensor support = (z.detach() > candidates.gather(-1, support_size - 1)).to(z.dtype());

  // With the support fixed the rest is smooth, so autograd finds the gradient.
  const at::Tensor inside = z * support;
  const at::Tensor tau =
      threshold(inside.sum(-1, true), inside.square().sum(-1, true), support.sum(-1, true));
  const at::Tensor excess = (z - tau).clamp_min(0) * support;
  return mask == Mask::Entmax ? excess.square() : excess;
}

Encoding encode_reference(const Encoder& encoder, const at::Tensor& x, const EncodingOptions& options) {
  const bool is_training = options.is_training;
  const Config& config = encoder.config;
  const auto n_d = static_cast<std::int64_t>(config.n_d);
  const at::Tensor& group_of = encoder.group_of.on(x.device());
  const at::Tensor& share_of = encoder.share_of.on(x.device());
  const at::Tensor features = batch_norm(encoder.input_norm, x, is_training, input_momentum);

  at::Tensor hidden = transform(encoder.transformers[0], features, config, is_training);
  at::Tensor prior = options.prior.defined() ? options.prior : at::ones({}, x.options());
  std::vector<at::Tensor> decisions;
  Encoding encoding{.entropy = at::zeros({}, x.options())};
  if (options.explains) encoding.importance = at::zeros({}, x.options());
  for (std::size_t step = 0; step < config.n_steps; ++step) {
    const at::Tensor logits =
        apply_layer(encoder.attention[step], hidden.slice(1, n_d), config, is_training, /*is_gated=*/false);
    const at::Tensor mask = select_features(prior * logits, config.mask);  // [rows, groups]
    prior = prior * (config.gamma - mask);
    hidden = transform(encoder.transformers[step + 1], features * mask.index_select(1, group_of) * share_of,
                       config, is_training);
    decisions.push_back(hidden.slice(1, 0, n_d).relu());
    if (options.explains) encoding.importance = encoding.importance + (mask * decisions.back().sum(1, true));
    encoding.entropy = encoding.entropy -
                       ((mask * (mask + entropy_epsilon).log()).sum() / static_cast<double>(config.n_steps));
  }
  encoding.decision = options.keeps_steps ? at::stack(decisions) : at::stack(decisions).sum(0);
  return encoding;
}

}  // namespace zoo::tabnet
