// The device's kernels against plain libtorch in float64 on the CPU.

#include <ATen/ATen.h>
#include <gtest/gtest.h>
#include <torch/autograd.h>

#include "core/device/device.h"
#include "models/ops/attention.h"
#include "models/ops/depthwise.h"
#include "models/ops/projected_loss.h"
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
  return x.is_cuda() ? x.to(precision()) : x;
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
