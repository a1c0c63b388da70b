#include "models/ops/probes.h"

#include <torch/autograd.h>

#include <array>

#include "models/ops/add_norm.h"
#include "models/ops/device_kernels.h"
#include "models/ops/key_cache.h"
#include "models/ops/linear.h"
#include "models/ops/projected_loss.h"
#include "models/ops/row_attention.h"
#include "models/ops/scores.h"
#include "zoo/random.h"

namespace zoo::ops {
namespace {

using Tensors = std::vector<at::Tensor>;

/// Normal numbers that are the same for each such source, and leave libtorch's generator alone.
class FixedDraws {
 public:
  explicit FixedDraws(const at::TensorOptions& options) : _options(options) {}

  at::Tensor exact(at::IntArrayRef shape, double deviation = 1) {
    std::vector<float> values(c10::multiply_integers(shape));
    for (float& value : values) value = static_cast<float>(deviation * _random.normal());
    return at::tensor(values).view(shape).to(_options.device());
  }
  at::Tensor rounded(at::IntArrayRef shape) { return exact(shape).to(_options); }

  /// The outputs, and then the inputs' gradients for some gradients of those.
  Tensors with_gradients(Tensors outputs, const Tensors& inputs) {
    Tensors given;
    given.reserve(outputs.size());
    for (const at::Tensor& output : outputs) given.push_back(exact(output.sizes()).to(output.dtype()));
    const Tensors gradients = torch::autograd::grad(outputs, inputs, given);
    for (at::Tensor& output : outputs) output = output.detach();
    outputs.insert(outputs.end(), gradients.begin(), gradients.end());
    return outputs;
  }

 private:
  at::TensorOptions _options;
  Random _random{1};
};

void append(Tensors& all, const Tensors& more) {
  all.insert(all.end(), more.begin(), more.end());
}

/// Query i has the last `longest - 9 i` of its picks, as in a step of decoding.
Tensors probe_step(FixedDraws& draw, std::int64_t longest, std::int64_t size) {
  constexpr std::int64_t heads = 3;
  const at::Tensor queries = draw.rounded({4, heads * size});
  const at::Tensor cache = draw.rounded({longest + 5, 2 * heads * size});
  const AttentionOptions options{
      .heads = heads, .scale = 0.1, .distance_scores = draw.exact({4, heads, 11}), .returns_weights = true};
  const at::Tensor rows = at::arange(4);
  const at::Tensor counts = longest - (9 * rows);
  const at::Tensor picks = (at::arange(4 * longest) * 7 % cache.size(0)).view({4, longest});
  const at::Tensor history =
      picks.masked_fill(at::arange(longest) < (9 * rows).unsqueeze(1), -1).to(cache.device());
  const at::Tensor reaches = at::stack({((rows + 1) * longest) - counts, counts, counts - 1}, 1);
  const AttentionOutput found =
      serves(DeviceKernel::RowAttention, queries)
          ? row_attention(queries, cache, {reaches.to(cache.device()), history.flatten(), longest}, options)
          : cached_attention(queries, cache, history, options);
  return {found.context, found.distance_weights, found.weights[0]};
}

}  // namespace

Tensors probe_half_product(const at::TensorOptions& options) {
  const at::AutoGradMode with_gradients(true);
  FixedDraws draw(options);
  const Tensors inputs{draw.exact({19, 40}).requires_grad_(), draw.exact({27, 40}).requires_grad_(),
                       draw.exact({27}).requires_grad_()};
  Tensors results = draw.with_gradients({linear(inputs[0], inputs[1], inputs[2])}, inputs);
  const at::NoGradGuard no_gradients;
  results.push_back(PackedLinear(inputs[1], inputs[2])(inputs[0], {.gives_scores = true}));
  return results;
}

Tensors probe_norm(const at::TensorOptions& options) {
  const at::AutoGradMode with_gradients(true);
  FixedDraws draw(options);
  Tensors results;
  for (const bool is_rms : {false, true}) {
    Tensors inputs{(draw.exact({21, 328}) + 1).requires_grad_(), draw.exact({328}).requires_grad_(),
                   (is_rms ? draw.rounded({21, 328}) : draw.exact({328})).requires_grad_()};
    Residual x{inputs[0], is_rms ? inputs[2] : at::Tensor()};
    const at::Tensor y =
        add_norm(x, {inputs[1], is_rms ? at::Tensor() : inputs[2], 1e-5}, /*is_for_product=*/is_rms);
    append(results, draw.with_gradients({y, x.sum * 2}, inputs));
  }
  return results;
}

Tensors probe_norm_with_dropout(const at::TensorOptions& options) {
  const at::AutoGradMode with_gradients(true);
  FixedDraws draw(options);
  const at::Tensor change = at::ones({512, 264}, options).requires_grad_();
  Residual x{at::zeros_like(change, at::kFloat), change, /*dropout=*/0.25};
  add_norm(x, {draw.exact({264}), draw.exact({264}), 1e-5}, /*is_for_product=*/true);
  // The masks differ, so only their share can be compared, and whether the gradient has the same.
  const at::Tensor gradient = torch::autograd::grad({x.sum.sum()}, {change})[0];
  const at::Tensor sum = x.sum.detach();
  return {sum.amax(), 1 + (sum - gradient).abs().amax(), (sum.mean() - 1).abs() < 0.02};
}

Tensors probe_row_attention(const at::TensorOptions& options) {
  const at::NoGradGuard no_gradients;
  FixedDraws draw(options);
  Tensors results = probe_step(draw, 37, 24);
  append(results, probe_step(draw, 300, 64));
  const at::Tensor shared_scores = draw.exact({2, 9}).expand({47, -1, -1});
  const AttentionOutput found = self_attention(draw.rounded({47, 96}), Ragged({5, 1, 41}),
                                               {.heads = 2, .scale = 0.2, .distance_scores = shared_scores});
  append(results, {found.context, found.distance_weights});
  return results;
}

Tensors probe_cross_entropy(const at::TensorOptions& options) {
  const at::AutoGradMode with_gradients(true);
  FixedDraws draw(options);
  const Tensors inputs{draw.exact({5, 16}).requires_grad_(), draw.exact({700, 16}, 0.3).requires_grad_()};
  const at::Tensor targets = at::tensor(std::vector<std::int64_t>{3, 699, no_target, 0, 256});
  const SequenceLoss loss = projected_loss(inputs[0], inputs[1], {}, targets.to(options.device()), 0.1);
  Tensors results = draw.with_gradients({loss.sum}, inputs);
  results.push_back(loss.token_loss);
  return results;
}

Tensors probe_best_scores(const at::TensorOptions& options) {
  const at::Tensor scores = FixedDraws(options).exact({3, 2000}, 3).narrow(1, 0, 1999);
  scores[1].slice(0, 5, {}, 256).add_(20);  // One lane holds all the best.
  const at::Tensor best = best_scores(scores, 7, /*normalises=*/true);
  return {best.select(2, 1), scores.gather(1, best.select(2, 0).to(at::kLong).clamp(0, 1998))};
}

Tensors probe_restrict_scores(const at::TensorOptions& options) {
  const at::Tensor scores = FixedDraws(options).exact({3, 1000}).narrow(1, 0, 999);
  const std::array<AllowedTokens, 3> allowed{
      {{0, 600, 0, 0, 3}, {10, 600, 700, 999, 2}, {0, 600, 700, 702, 0}}};
  restrict_scores(scores, allowed, at::tensor(std::vector<std::int64_t>{20, 800, 599}).to(options.device()));
  return {scores};
}

}  // namespace zoo::ops
