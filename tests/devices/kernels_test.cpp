// The device's kernels against plain libtorch in float64 on the CPU.

#include <ATen/ATen.h>
#include <gtest/gtest.h>
#include <torch/autograd.h>

#include "core/device/device.h"
#include "models/ops/add_norm.h"
#include "models/ops/attention.h"
#include "models/ops/depthwise.h"
#include "models/ops/device_kernels.h"
#include "models/ops/linear.h"
#include "models/ops/projected_loss.h"
#include "models/ops/scores.h"
#include "models/speech/ctc.h"
#include "models/tabnet/encoder.h"
#include "models/teams/operators.h"

namespace zoo::testing {
namespace {

using Tensors = std::vector<at::Tensor>;
using Operator = std::function<at::Tensor(const Tensors&)>;

/// The output, then the inputs' gradients.
Tensors differentiate(const Operator& op, Tensors inputs, const at::TensorOptions& options) {
  for (at::Tensor& input : inputs) input = input.to(options).clone().requires_grad_();
  const at::Tensor output = [&] {
    const PrecisionScope scope;
    return op(inputs);
  }();
  const at::Tensor weights =
      at::arange(1, output.numel() + 1, at::kDouble).sin().reshape(output.sizes()).to(options);
  Tensors results = torch::autograd::grad({(output * weights).sum()}, inputs);
  results.insert(results.begin(), output.detach());
  for (at::Tensor& result : results) result = result.cpu().to(at::kDouble);
  return results;
}

void expect_like(const Operator& op, const Operator& reference, const Tensors& inputs) {
  const Tensors expected = differentiate(reference, inputs, at::kDouble);
  const Tensors found = differentiate(op, inputs, at::dtype(at::kFloat).device(compute_device()));
  const double tolerance = precision() == at::kFloat ? 2e-4 : 3e-2;
  for (std::size_t i = 0; i < found.size(); ++i) {
    EXPECT_LE((found[i] - expected[i]).abs().max().item<double>(),
              (tolerance * expected[i].abs().max().item<double>()) + 1e-9)
        << "result " << i << ' ' << found[i].sizes();
  }
}

/// As a linear layer would give it.
at::Tensor shortened(const at::Tensor& x) {
  return x.is_cpu() ? x : x.to(precision());
}

TEST(Kernels, EachPassesItsTrial) {
  if (compute_device().is_cpu()) GTEST_SKIP() << "the CPU has others";
  const PrecisionScope scope;
  for (int kernel = 0; kernel <= static_cast<int>(ops::DeviceKernel::RestrictScores); ++kernel) {
    EXPECT_TRUE(ops::serves(static_cast<ops::DeviceKernel>(kernel), to_device(at::ones({1})))) << kernel;
  }
}

TEST(Kernels, ALinearLayerMatchesAProduct) {
  expect_like([](const Tensors& t) { return ops::linear(t[0], t[1], t[2]); },
              [](const Tensors& t) { return t[0].matmul(t[1].t()) + t[2]; },
              {at::randn({7, 3, 24}), at::randn({13, 24}), at::randn({13})});
}

TEST(Kernels, TheFusedNormMatchesItsFormula) {
  for (const std::int64_t width : {8, 520, 20}) {  // The last has no kernel.
    for (const bool is_rms : {false, true}) {
      const auto formula = [&](const Tensors& t) {
        const at::Tensor sum = t[0] + t[1];
        const at::Tensor centred = is_rms ? sum : sum - sum.mean(1, true);
        const at::Tensor y = centred * (centred.square().mean(1, true) + 0.01).rsqrt() * t[2];
        return at::cat({y + t[3], sum});
      };
      const auto fused = [&](const Tensors& t) {
        ops::Residual x{t[0], shortened(t[1])};
        const at::Tensor y =
            ops::add_norm(x, {t[2], is_rms ? at::Tensor() : t[3], 0.01}, is_rms).to(at::kFloat);
        return at::cat({is_rms ? y + t[3] : y, x.sum});
      };
      expect_like(
          fused, formula,
          {at::randn({35, width}) + 2, at::randn({35, width}), at::randn({width}), at::randn({width})});
    }
  }
}

TEST(Kernels, TheFusedNormDropsElementsIndependently) {
  const PrecisionScope scope;
  const auto mask = [] {
    ops::Residual x{to_device(at::zeros({200, 64})), shortened(to_device(at::ones({200, 64}))), 0.3};
    ops::add_norm(x, {to_device(at::ones({64})), {}, 1e-5}, false);
    return x.sum.cpu().eq(0).to(at::kDouble);
  };
  const at::Tensor first = mask();
  EXPECT_NEAR(first.mean().item<double>(), 0.3, 0.025);
  for (const at::Tensor& other :
       {mask(), first.roll(1, 0), first.roll(1, 1), first.roll(4, 1), first.roll(8, 1)}) {
    EXPECT_NEAR((first * other).mean().item<double>(), 0.09, 0.015);
  }
}

TEST(Kernels, TheBestScoresAreThoseOfASort) {
  at::Tensor scores = (at::randn({4, 3001}) * 4).round();  // With many ties.
  scores[1].slice(0, 3, {}, 256).add_(30);
  scores[2].slice(0, 5).fill_(-INFINITY);
  const auto [values, tokens] = scores.sort(/*stable=*/true, 1, /*descending=*/true);
  for (const bool normalises : {false, true}) {
    const at::Tensor best = ops::best_scores(to_device(scores), 20, normalises).cpu();
    const at::Tensor expected = (normalises ? values.log_softmax(1) : values).narrow(1, 0, 20);
    EXPECT_TRUE(at::allclose(best.select(2, 1).to(at::kFloat), expected, 0, 1e-4));
    if (compute_device().is_cpu()) continue;  // libtorch orders ties in its own way.
    const at::Tensor is_possible = expected.isfinite();
    EXPECT_TRUE(
        at::equal(best.select(2, 0).to(at::kLong) * is_possible, tokens.narrow(1, 0, 20) * is_possible));
  }
  scores[0][7] = NAN;
  EXPECT_TRUE(ops::best_scores(to_device(scores), 2, true).cpu()[0].select(1, 1).isnan().all().item<bool>());
}

TEST(Kernels, RivalsThatTogetherBeatTheBestTokenAloneAreAllowed) {
  // The first tokens have 1, and each rival e^-1 as much, so three rivals win and two do not.
  const at::Tensor scores = to_device(at::cat({at::ones({4, 300}), at::zeros({4, 300})}, 1));
  const std::array<ops::AllowedTokens, 4> allowed{
      {{10, 20, 400, 403, 0}, {10, 20, 400, 402, 1}, {10, 20, 400, 403, 2}, {0, 600, 0, 0, 2}}};
  ops::restrict_scores(scores, allowed, to_device(at::tensor({15L, 401L})));
  const at::Tensor is_allowed = scores.cpu().isfinite();
  EXPECT_TRUE(at::equal(is_allowed.sum(1), at::tensor({3L, 9L + 2, 9L + 2, 598L})));
  EXPECT_TRUE(at::equal(is_allowed[2].nonzero().flatten(),
                        at::tensor({10L, 11L, 12L, 13L, 14L, 16L, 17L, 18L, 19L, 400L, 402L})));
}

TEST(Kernels, AttentionByDistanceWithoutAGradientMatchesTheCpu) {
  const at::NoGradGuard no_gradients;
  const PrecisionScope scope;
  for (const ops::Ragged& sequences : {ops::Ragged({5, 1, 40}), ops::Ragged({259, 2})}) {
    const at::Tensor projected = at::randn({sequences.rows(), 3 * 40});
    const at::Tensor distances = at::randn({sequences.rows(), 1, 9});
    const auto attend = [&](const at::Tensor& rows, const at::Tensor& scores) {
      const ops::AttentionOutput out =
          ops::self_attention(rows, sequences, {.scale = 0.2, .distance_scores = scores});
      return at::cat({out.context, out.distance_weights.flatten(1)}, 1).to(at::kCPU, at::kDouble);
    };
    const at::Tensor gap = attend(shortened(to_device(projected)), to_device(distances)) -
                           attend(projected.to(at::kDouble), distances.to(at::kDouble));
    EXPECT_LT(gap.abs().max().item<double>(), precision() == at::kFloat ? 1e-4 : 0.06);
  }
}

TEST(Kernels, SparsemaxAndEntmaxMatchTheSortingOnes) {
  for (const tabnet::Mask mask : {tabnet::Mask::Sparsemax, tabnet::Mask::Entmax}) {
    for (const at::Tensor& logits :
         {at::randn({3, 1}), at::randn({70, 13}) * 3, at::randn({9, 1214}) / 20, at::randn({5, 33}) + 100}) {
      expect_like([&](const Tensors& t) { return teams::sparse_select(t[0], mask == tabnet::Mask::Entmax); },
                  [&](const Tensors& t) { return select_features(t[0], mask); }, {logits});
    }
  }
  EXPECT_TRUE(teams::sparse_select(to_device(at::tensor({1.0F, NAN}).unsqueeze(0)), false)
                  .isnan()
                  .any()
                  .item<bool>());
}

TEST(Kernels, GhostNormMatchesABatchNormOfEachGhost) {
  for (const bool is_gated : {false, true}) {
    const at::Tensor mean = at::zeros({70}, at::kDouble);
    const at::Tensor variance = at::ones({70}, at::kDouble);
    const teams::GhostOptions options{3,
                                      100,
                                      0.1F,
                                      1e-5F,
                                      is_gated,
                                      to_device(at::zeros({70})),
                                      to_device(at::ones({70})),
                                      to_device(at::zeros({}, at::kLong))};
    const Operator reference = [&](const Tensors& t) {
      Tensors ghosts;
      for (const at::Tensor& ghost : t[0].split_with_sizes({100, 100, 37})) {
        ghosts.push_back(at::batch_norm(ghost, t[1], t[2], mean, variance, true, 0.1, 1e-5, false));
      }
      return is_gated ? at::glu(at::cat(ghosts)) : at::cat(ghosts);
    };
    expect_like([&](const Tensors& t) { return teams::ghost_norm(t[0], t[1], t[2], options); }, reference,
                {(at::randn({237, 70}) * 3) + 5, at::randn({70}), at::randn({70})});
    EXPECT_TRUE(at::allclose(options.running_mean.cpu().to(at::kDouble), mean, 1e-4));
    EXPECT_TRUE(at::allclose(options.running_variance.cpu().to(at::kDouble), variance, 1e-4));
    EXPECT_EQ(options.batches_tracked.item<std::int64_t>(), 3);
  }
}

TEST(Kernels, TheProjectedLossMatchesCrossEntropy) {
  const at::Tensor targets = at::randint(1001, {53}, at::kLong);
  expect_like(
      [&](const Tensors& t) { return ops::projected_loss(t[0], t[1], t[2], to_device(targets), 0.1).sum; },
      [&](const Tensors& t) {
        return at::cross_entropy_loss(at::linear(t[0], t[1], t[2]), targets, {}, at::Reduction::Sum, -100,
                                      0.1);
      },
      {at::randn({53, 24}), at::randn({1001, 24}) / 3, at::randn({1001})});
}

TEST(Kernels, AFillerAddsNothingToTheLossOrItsGradients) {
  if (compute_device().is_cpu()) GTEST_SKIP() << "the CPU's batches have none";
  const at::Tensor targets = at::tensor({4L, ops::no_target, 0L, ops::no_target});
  expect_like(
      [&](const Tensors& t) { return ops::projected_loss(t[0], t[1], t[2], to_device(targets), 0.1).sum; },
      [&](const Tensors& t) {
        return at::cross_entropy_loss(at::linear(t[0], t[1], t[2]), targets, {}, at::Reduction::Sum,
                                      ops::no_target, 0.1);
      },
      {at::randn({4, 24}), at::randn({300, 24}) / 3, at::randn({300})});
}

TEST(Kernels, CtcMatchesLibtorchs) {
  // With repeated tokens, no token, more tokens than frames, and more states than a block has threads.
  const at::Tensor tokens = at::cat({at::tensor({1L, 1L, 2L, 0L, 0L, 1L, 2L, 3L, 0L}),
                                     at::randint(1, 5, {140}, at::kLong), at::tensor({0L})});
  const Operator op = [&](const Tensors& t) {
    return speech::ctc_loss({t[0].log_softmax(1), ops::Ragged({9, 4, 2, 220})},
                            {to_device(tokens, t[0].device()), ops::Ragged({4, 1, 4, 141})}, 0);
  };
  expect_like(op, op, {at::randn({235, 5}) / 4});
}

TEST(Kernels, TheDepthwiseConvolutionMatchesLibtorchs) {
  const Operator op = [](const Tensors& t) {
    return ops::depthwise_convolution(t[0], ops::Ragged({1, 40, 3, 31}), t[1]);
  };
  expect_like(op, op, {at::randn({75, 50}), at::randn({7, 50})});
}

TEST(Kernels, AttentionMatchesAPlainSoftmax) {
  const ops::Ragged queries({5, 1, 150});
  const ops::Ragged keys({2, 70, 9});
  const auto plain = [](const at::Tensor& x, const ops::Ragged& from, const at::Tensor& memory,
                        const ops::Ragged& to, bool is_causal) {
    Tensors contexts;
    for (std::size_t i = 0; i < from.size(); ++i) {
      const at::Tensor own = x.narrow(0, from[i].begin, from[i].size).unflatten(1, {2, -1}).transpose(0, 1);
      const at::Tensor pair =
          memory.narrow(0, to[i].begin, to[i].size).unflatten(1, {2, 2, -1}).permute({1, 2, 0, 3});
      at::Tensor scores = own.matmul(pair[0].mT()) * 0.2;
      if (is_causal) scores = scores + at::full_like(scores, -INFINITY).triu(1);
      contexts.push_back(scores.softmax(2).matmul(pair[1]).transpose(0, 1).flatten(1));
    }
    return at::cat(contexts);
  };
  for (const std::int64_t width : {64, 72}) {  // Fused kernels take heads of 32, but not of 36.
    for (const bool is_causal : {false, true}) {
      expect_like(
          [&](const Tensors& t) {
            return ops::self_attention(shortened(t[0]), queries, {2, 0.2, is_causal}).context;
          },
          [&](const Tensors& t) {
            return plain(t[0].slice(1, 0, width), queries, t[0].slice(1, width), queries, is_causal);
          },
          {at::randn({156, 3 * width})});
    }
    expect_like(
        [&](const Tensors& t) {
          return ops::cross_attention(shortened(t[0]), queries, shortened(t[1]), keys, {2, 0.2}).context;
        },
        [&](const Tensors& t) { return plain(t[0], queries, t[1], keys, false); },
        {at::randn({156, width}), at::randn({81, 2 * width})});
  }
}

TEST(Kernels, AttentionDropsTheSameWeightsInBothPasses) {
  // The context is linear in the values, so its sum equals theirs times their gradient.
  const at::Tensor projected = to_device(at::rand({156, 192})).requires_grad_();
  const at::Tensor given = to_device(at::randn({156, 64}));
  const at::Tensor context =
      ops::self_attention(shortened(projected), ops::Ragged({5, 1, 150}), {2, 0.2, false, 0.5}).context;
  context.backward(given.to(context.dtype()));
  const at::Tensor by_values = (projected * projected.grad()).slice(1, 128).sum(0);
  EXPECT_TRUE(at::allclose((context * given).sum(0).cpu(), by_values.cpu(), 0,
                           precision() == at::kFloat ? 1e-3 : 0.15));
}

TEST(Kernels, AttentionDropsItsShareOfTheWeights) {
  // With equal scores and values of one, a context is the share of its 150 weights that is left, over 0.75.
  const at::Tensor projected = to_device(at::cat({at::zeros({150, 128}), at::ones({150, 64})}, 1));
  const at::Tensor contexts =
      ops::self_attention(shortened(projected), ops::Ragged(std::vector<std::int64_t>{150}),
                          {2, 0.2, false, 0.25})
          .context.to(at::kCPU, at::kDouble);
  EXPECT_NEAR(contexts.mean().item<double>(), 1, 0.015);
  EXPECT_NEAR(contexts.std().item<double>(), std::sqrt(0.25 / (0.75 * 150)), 0.01);
}

TEST(Kernels, AJobOfOneGpuReducesThroughNccl) {
  const std::unique_ptr<Collective> connected = device().connect(ranks());
  if (!connected) GTEST_SKIP() << "this device needs no library of its own for that";
  const at::Tensor values = to_device(at::arange(1000, at::kFloat)).mul_(2);
  connected->start(values, Reduction::Sum);
  connected->finish();
  EXPECT_EQ(values.sum().item<double>(), 999'000);
}

}  // namespace
}  // namespace zoo::testing
