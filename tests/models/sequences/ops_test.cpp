// The fused operators in float32 against libtorch's in float64, on every instruction set of this processor.

#include <ATen/Parallel.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <torch/autograd.h>

#include <functional>

#include "models/ops/attention.h"
#include "models/ops/depthwise.h"
#include "models/ops/dropout.h"
#include "models/ops/linear.h"
#include "models/ops/projected_loss.h"
#include "models/ops/rowwise.h"
#include "models/ops/windows.h"

namespace zoo::ops {
namespace {

using Tensors = std::vector<at::Tensor>;
using Operator = std::function<at::Tensor(const Tensors&)>;

/// The output, then the inputs' gradients.
Tensors differentiate(const Operator& op, Tensors inputs, at::ScalarType type) {
  for (at::Tensor& input : inputs) input = input.to(type).clone().requires_grad_();
  at::manual_seed(1);
  const at::Tensor output = op(inputs);
  const at::Tensor weights = at::arange(output.numel(), type).sin().reshape(output.sizes());
  Tensors results = torch::autograd::grad({(output * weights).sum()}, inputs);
  results.insert(results.begin(), output.detach());
  return results;
}

void expect_like(const Operator& op, const Operator& reference, const Tensors& inputs) {
  const Tensors expected = differentiate(reference, inputs, at::kDouble);
  const std::int64_t supported = hwy::SupportedTargets();
  for (std::int64_t left = supported; left != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);
    at::set_num_threads(left == supported ? 3 : 1);
    const Tensors found = differentiate(op, inputs, at::kFloat);
    for (std::size_t i = 0; i < found.size(); ++i) {
      EXPECT_LE((found[i] - expected[i]).abs().max().item<double>(),
                1e-4 * expected[i].abs().max().item<double>())
          << hwy::TargetName(left & -left) << ", result " << i << ' ' << found[i].sizes();
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Linear, MatchesLibtorchOnAwkwardShapes) {
  const Operator op = [](const Tensors& t) { return linear(t[0], t[1], t[2]); };
  for (const auto& [rows, in, out] :
       {std::tuple{1, 1, 1}, {5, 3, 70}, {7, 301, 19}, {700, 40, 130}, {4, 130, 2100}, {450, 280, 515}}) {
    expect_like(op, op, {at::randn({rows, in}), at::randn({out, in}), at::randn({out})});
  }
}

/// Runs `check` without gradients on every instruction set.
void on_each_target(const std::function<void()>& check) {
  const at::NoGradGuard no_gradients;
  for (std::int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);
    SCOPED_TRACE(hwy::TargetName(left & -left));
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Linear, Int8IsExactOnRoundedWeightsAndKeepsRowsApart) {
  for (const auto& [rows, in, out] : {std::tuple{1, 1, 1}, {7, 301, 19}, {200, 4099, 70}}) {
    const at::Tensor x = at::randn({rows, in}) * at::logspace(-3, 3, rows).unsqueeze(1);
    const at::Tensor weight = at::randn({out, in});
    const at::Tensor sizes = weight.square().mean(0).pow(0.25);
    const at::Tensor scales = (weight / sizes).abs().amax(1, true) / 127 * sizes;
    const at::Tensor expected = at::linear(x, (weight / scales).round() * scales, weight.select(1, 0));
    on_each_target([&] {
      const PackedLinear layer(weight, weight.select(1, 0), /*in_int8=*/true);
      const at::Tensor found = layer(x);
      EXPECT_LT(((found - expected).abs() / expected.abs().amax(1, true)).max().item<double>(), 2e-3);
      EXPECT_TRUE(at::equal(layer(x.slice(0, -1)), found.slice(0, -1)));
      EXPECT_TRUE(layer(x * NAN).isnan().all().item<bool>());
    });
  }
}

TEST(Linear, Int8HoldsTheLargestSumAndWeightsOfUnlikeSizes) {
  const at::Tensor ones = at::ones({3, 4099});
  EXPECT_TRUE(at::allclose(PackedLinear(ones, {}, /*in_int8=*/true)(ones), at::full({3, 3}, 4099.0)));

  const at::Tensor sizes = at::logspace(-1, 1, 256);
  const at::Tensor x = at::randn({5, 256}) / sizes;
  const at::Tensor weight = at::randn({64, 256}) * sizes;
  const at::Tensor expected = at::linear(x, weight);
  EXPECT_LT(
      ((PackedLinear(weight, {}, /*in_int8=*/true)(x) - expected).norm() / expected.norm()).item<double>(),
      0.04);
}

TEST(Rowwise, NormsAndActivationsMatchLibtorchs) {
  const at::Tensor x = at::randn({9, 74}) * at::logspace(-2, 2, 9).unsqueeze(1);
  const at::Tensor weight = at::randn({74});
  const auto expect_close = [](const at::Tensor& found, const at::Tensor& expected) {
    EXPECT_TRUE(at::allclose(found.to(at::kDouble), expected, 1e-5, 2e-5));
  };
  on_each_target([&] {
    const at::Tensor exact = weight.to(at::kDouble);
    expect_close(layer_norm(x, weight, weight, 1e-5), layer_norm(x.to(at::kDouble), exact, exact, 1e-5));
    expect_close(rms_norm(x, weight, 1e-6), rms_norm(x.to(at::kDouble), exact, 1e-6));
    EXPECT_THROW(layer_norm(x, weight, {}, 1e-6), c10::Error);
    for (const Activation kind :
         {Activation::Relu, Activation::Gelu, Activation::Swish, Activation::TanhGelu}) {
      expect_close(activate(x.clone(), kind), activate(x.to(at::kDouble), kind));
      expect_close(activate(x / 30, kind, true), activate(x.to(at::kDouble) / 30, kind, true));
    }
  });
}

TEST(Linear, ARowGetsTheSameBitsAloneInABatchAndPacked) {
  const at::Tensor x = at::randn({300, 270});
  const at::Tensor weight = at::randn({333, 270});
  const at::Tensor bias = at::randn({333});
  const at::Tensor all = linear(x, weight, bias);
  EXPECT_TRUE(at::equal(linear(x.narrow(0, 17, 1), weight, bias), all.narrow(0, 17, 1)));
  EXPECT_TRUE(at::equal(PackedLinear(weight, bias)(x), all));
  EXPECT_TRUE(at::equal(PackedLinear(weight, bias)(x.narrow(0, 0, 20)), all.narrow(0, 0, 20)));
}

TEST(Attention, MatchesLibtorchsOwnSequenceBySequence) {
  const Ragged spans({3, 1, 110, 17});
  for (const bool is_causal : {false, true}) {
    expect_like(
        [&](const Tensors& t) {
          return self_attention(t[0], spans, {.heads = 3, .scale = 0.3, .is_causal = is_causal}).context;
        },
        [&](const Tensors& t) {
          Tensors parts;
          for (const auto [begin, size] : spans) {
            const at::Tensor own = t[0].narrow(0, begin, size).view({size, 3, 3, 20}).permute({1, 2, 0, 3});
            parts.push_back(at::scaled_dot_product_attention(own[0], own[1], own[2], {}, 0, is_causal, 0.3)
                                .transpose(0, 1)
                                .flatten(1));
          }
          return at::cat(parts);
        },
        {at::randn({131, 180})});
  }
}

TEST(Attention, WithDistancesAndAcrossSequencesMatchesThePlainVersion) {
  const Operator relative = [](const Tensors& t) {
    const AttentionOutput result = self_attention(
        t[0], Ragged({9, 100}), {.heads = 2, .scale = 0.2, .is_causal = true, .distance_scores = t[1]});
    return at::cat({result.context, result.distance_weights.flatten(1)}, 1);
  };
  expect_like(relative, relative, {at::randn({109, 96}), at::randn({109, 2, 7})});
  const Operator cross = [](const Tensors& t) {
    const AttentionOutput result = cross_attention(t[0], Ragged({4, 30}), t[1], Ragged({35, 2}),
                                                   {.heads = 2, .scale = 0.2, .returns_weights = true});
    return at::cat({result.context, result.weights.flatten(1)}, 1);
  };
  expect_like(cross, cross, {at::randn({34, 64}), at::randn({37, 128})});
}

TEST(Attention, TheBackwardPassUsesTheForwardPassesDropout) {
  const Operator op = [](const Tensors& t) {
    return self_attention(t[0], Ragged({100, 5}), {.heads = 2, .scale = 0.3, .dropout = 0.4}).context;
  };
  const at::Tensor x = at::randn({105, 48});
  const Tensors results = differentiate(op, {x}, at::kFloat);
  const at::Tensor direction = results[1] / results[1].norm();
  const auto value = [&](double step) {
    const at::Tensor output = differentiate(op, {x + (step * direction)}, at::kFloat)[0].flatten();
    return output.dot(at::arange(output.numel(), at::kFloat).sin()).item<double>();
  };
  EXPECT_NEAR((value(0.05) - value(-0.05)) / 0.1 / results[1].norm().item<double>(), 1, 0.01);
  EXPECT_FALSE(
      at::allclose(results[0], self_attention(x, Ragged({100, 5}), {.heads = 2, .scale = 0.3}).context));
}

TEST(ProjectedLoss, MatchesLibtorchsCrossEntropyOverSeveralChunks) {
  const at::Tensor targets = at::randint(11003, {400}, at::kLong);
  const Operator op = [&](const Tensors& t) {
    return projected_loss(t[0], t[1], t[2], targets, 0.1).sum.expand({2});
  };
  const Operator reference = [&](const Tensors& t) {
    return at::cross_entropy_loss(at::linear(t[0], t[1], t[2]), targets, {}, at::Reduction::Sum, -100, 0.1)
        .expand({2});
  };
  const Tensors inputs{at::randn({400, 9}), at::randn({11003, 9}), at::randn({11003})};
  expect_like(op, reference, inputs);
  expect_like(op, op, inputs);

  const at::Tensor logits = at::linear(inputs[0], inputs[1]);
  const at::Tensor best = logits.argmax(1).where(targets % 2 == 0, targets);
  const SequenceLoss loss = projected_loss(inputs[0], inputs[1], {}, best, 0.1);
  EXPECT_TRUE(at::allclose(loss.token_loss, at::cross_entropy_loss(logits, best, {}, at::Reduction::None),
                           1e-4, 1e-4));
  EXPECT_TRUE(at::equal(loss.token_correct.to(at::kBool), logits.argmax(1) == best));
  inputs[0][3][2] = NAN;
  EXPECT_TRUE(projected_loss(inputs[0], inputs[1], {}, best, 0).sum.isnan().item<bool>());
}

TEST(Windows, WithALinearLayerAreAConvolution) {
  expect_like([](const Tensors& t) { return ops::linear(windows(t[0], 3, 2), t[1].flatten(1)); },
              [](const Tensors& t) { return at::conv1d(t[0].mT(), t[1].mT(), {}, 2).mT(); },
              {at::randn({4, 12, 5}), at::randn({7, 3, 5})});
}

TEST(Depthwise, MatchesLibtorchsGroupedConvolution) {
  const Operator op = [](const Tensors& t) {
    return depthwise_convolution(t[0], Ragged({2, 30, 7, 1}), t[1]);
  };
  expect_like(op, op, {at::randn({40, 21}), at::randn({7, 21})});
}

TEST(Dropout, DropsItsShareIndependentlyAndRepeatsTheMaskBackwards) {
  const at::Tensor x = at::ones({1000, 1003}).requires_grad_();
  const at::Tensor y = dropout(x, 0.3, at::full_like(x, 5)) - 5;
  EXPECT_TRUE(at::allclose(torch::autograd::grad({y.sum()}, {x})[0], y));
  EXPECT_NEAR(y.mean().item<double>(), 1, 0.003);
  const at::Tensor dropped = y.eq(0).flatten().to(at::kDouble);
  EXPECT_NEAR(dropped.mean().item<double>(), 0.3, 0.002);
  for (const int lag : {1, 2, 16, 128, 1003, 65536}) {
    EXPECT_NEAR((dropped * dropped.roll(lag)).mean().item<double>(), 0.09, 0.002);
  }
  EXPECT_NEAR((dropped * dropout(x, 0.3).eq(0).flatten()).mean().item<double>(), 0.09, 0.002);
}

}  // namespace
}  // namespace zoo::ops
