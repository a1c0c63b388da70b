// The fused operators in float32 against libtorch's in float64, on every instruction set of this processor.

#include <ATen/Parallel.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <torch/autograd.h>

#include <functional>

#include "core/base/session.h"
#include "core/device/machine.h"
#include "models/ops/attention.h"
#include "models/ops/bf16_product.h"
#include "models/ops/depthwise.h"
#include "models/ops/dropout.h"
#include "models/ops/fused.h"
#include "models/ops/int8_attention.h"
#include "models/ops/int8_linear.h"
#include "models/ops/key_cache.h"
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
  for (const auto& [rows, in, out] : {std::tuple{1, 1, 1},
                                      {5, 3, 70},
                                      {7, 301, 19},
                                      {700, 40, 130},
                                      {4, 130, 2100},
                                      {450, 280, 515},
                                      {500, 390, 2700}}) {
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

double relative_error(const at::Tensor& found, const at::Tensor& expected) {
  return ((found - expected).norm(2, 1) / expected.norm(2, 1)).mean().item<double>();
}

at::Tensor int8_product(const at::Tensor& x, const at::Tensor& weight, const kernels::Int8Kernel& kernel) {
  Int8Matrix matrix(weight.size(0), weight.size(1), {}, kernel);
  for (std::int64_t i = 0; i < weight.size(0); ++i) matrix.set_row(i, rows_of(weight)[i]);
  return int8_linear(x, matrix, {});
}

/// Rows that the rotation turns into the given ones, which can then be as awkward as they like.
at::Tensor unrotated(const at::Tensor& rows) {
  const at::Tensor units = at::eye(rows.size(1));
  const at::Tensor turned = at::empty(units.sizes(), at::kChar);
  for (std::int64_t i = 0; i < units.size(0); ++i) {
    kernels::best_kernels().quantise(rows_of(units)[i], nullptr, units.size(1), kernels::weight_limits,
                                     turned[i].data_ptr<std::int8_t>());
  }
  return at::matmul(rows, turned.sign().to(at::kFloat).t());
}

TEST(Int8, TheHighestScoresAreThoseOfFloat) {
  const at::Tensor x = at::randn({90, 64});
  const at::Tensor weight = at::randn({2000, 64}) / 4;
  const at::Tensor bias = at::randn({2000});
  const auto [expected, tokens] = at::linear(x, weight, bias).topk(3);
  const PackedLinear layer(weight, bias, /*in_int8=*/true);
  const at::Tensor is_near = expected > expected.amax(1, true) - 5;
  const auto worst_of = [&](const at::Tensor& scores) {
    return ((scores.gather(1, tokens) - expected) * is_near).abs().max().item<double>();
  };
  EXPECT_GT(worst_of(layer(x)), 1e-2);
  EXPECT_LT(worst_of(layer(x, {.gives_scores = true})), 1e-4);
}

TEST(Int8, IsCloseToFloatAndKeepsRowsApart) {
  for (const auto& [rows, in, out] : {std::tuple{30, 1, 9}, {7, 301, 19}, {400, 4099, 70}, {50, 512, 700}}) {
    const at::Tensor x = at::randn({rows, in}) * at::logspace(-3, 3, rows).unsqueeze(1);
    const at::Tensor weight = at::randn({out, in});
    const at::Tensor bias = at::randn({out});
    on_each_target([&] {
      const PackedLinear layer(weight, bias, /*in_int8=*/true);
      const at::Tensor found = layer(x);
      EXPECT_LT(relative_error(found - bias, at::linear(x, weight)), 0.02);
      EXPECT_TRUE(at::equal(layer(x.slice(0, -1)), found.slice(0, -1)));
      EXPECT_TRUE(at::equal(layer(x * 0), bias.expand_as(found)));
      EXPECT_TRUE(layer(x * NAN).isnan().all().item<bool>());
      const at::Tensor residual = at::randn_like(found);
      EXPECT_TRUE(
          at::allclose(layer(x, {Activation::Gelu, residual}), at::gelu(found) + residual, 1e-5, 1e-4));
    });
  }
}

TEST(Int8, KeepsSmallInputsBesideAHugeOneAndWeightsOfUnlikeSizes) {
  const at::NoGradGuard no_gradients;
  at::Tensor x = at::randn({20, 512});
  at::Tensor weight = at::randn({64, 512});
  x.select(1, 7).fill_(200);  // Rounded as they are, most of the others would be zero.
  weight.select(1, 7).mul_(0.02);
  EXPECT_LT(relative_error(PackedLinear(weight, {}, /*in_int8=*/true)(x), at::linear(x, weight)), 0.04);

  const at::Tensor sizes = at::logspace(-1, 1, 512);
  x = at::randn({20, 512}) / sizes;
  weight = at::randn({64, 512}) * sizes;
  EXPECT_LT(relative_error(PackedLinear(weight, {}, /*in_int8=*/true)(x), at::linear(x, weight)), 0.04);
}

TEST(Int8, EveryKernelGivesTheBitsOfThePlainOneAtTheLargestSums) {
  const at::Tensor places = at::arange(256);
  std::vector<at::Tensor> awkward{at::randn({41, 256})};
  // Each meets itself and its opposite: equal values, pairs, a half of each run, and single ones.
  for (const at::Tensor& is_set :
       {places >= 0, places % 32 < 2, places % 4 < 2, places % 32 == 0, places < 8}) {
    awkward.push_back(at::outer(at::tensor({1.0F, -1.0F}), is_set.to(at::kFloat)));
  }
  const at::Tensor rows = unrotated(at::cat(awkward));
  const std::vector<kernels::Int8Kernel> all = int8_kernels();
  on_each_target([&] {
    for (const std::int64_t count : {1, 2, 3, 4, 5, 51}) {
      const at::Tensor x = rows.slice(0, -count);
      const at::Tensor expected = int8_product(x, rows, all.back());
      EXPECT_LT(relative_error(expected, at::linear(x, rows)), 0.02);
      for (const kernels::Int8Kernel& kernel : all) {
        EXPECT_TRUE(at::equal(int8_product(x, rows, kernel), expected))
            << kernel.name << ", " << count << " rows";
      }
    }
  });
}

TEST(Int8, AKernelThatErrsOrThrowsIsPassedOver) {
  std::vector<kernels::Int8Kernel> candidates = int8_kernels();
  const std::string_view best = candidates.front().name;
  kernels::Int8Kernel wrong = candidates.back();
  wrong.name = "wrong";
  wrong.b_offset = 1;
  const kernels::Int8Kernel absent{
      .name = "absent", .multiply = [](const kernels::Int8Strip&) { throw std::runtime_error("not here"); }};
  candidates.insert(candidates.begin(), {wrong, absent});
  EXPECT_EQ(first_sound_kernel(candidates).name, best);
}

TEST(Int8, AttentionIsCloseToFloatWhetherItIsSharpOrEven) {
  for (const double sharpness : {0.05, 1.0, 3.0}) {
    const at::Tensor queries = at::randn({50, 40}) * sharpness;
    const at::Tensor keys = at::randn({700, 40}) + 30;
    const at::Tensor values = at::randn({700, 40}) + 5;
    const at::Tensor weights = (at::linear(queries.to(at::kDouble), keys.to(at::kDouble)) * 0.15).softmax(1);
    on_each_target([&] {
      const at::Tensor context = at::empty({50, 40});
      const at::Tensor found = at::empty({50, 700});
      const kernels::HeadShape shape{50, 700, 40, 0.15F};
      const kernels::HeadTensors head{
          rows_of(queries), rows_of(keys), rows_of(values), rows_of(context), {}, {}, rows_of(found)};
      Int8Head(shape, head).attend(shape, head);
      EXPECT_LT(relative_error(found, weights), 0.03);
      EXPECT_LT(relative_error(context - 5, at::matmul(weights, values.to(at::kDouble)) - 5), 0.035);
    });
  }
}

TEST(KeyCache, AttendsAsLibtorchDoesToKeysInFloatOrRoundedToBf16) {
  const at::Tensor history = at::tensor({4, 0, 6, 2, -1, -1, 6, 3}, at::kLong).view({2, 4});
  const at::Tensor places = at::randperm(7);
  for (const auto& [precision, type] :
       {std::pair{Precision::Fp32, at::kFloat}, {Precision::Int8, at::kBFloat16}}) {
    Session::current().placement.precision = precision;
    for (const std::int64_t size : {3, 64, 85}) {
      const at::Tensor queries = at::randn({2, 3 * size});
      const at::Tensor keys_values = at::randn({7, 6 * size});
      const AttentionOptions options{.heads = 3, .scale = 0.2, .distance_scores = at::randn({2, 3, 5})};
      AttentionOptions exact = options;
      exact.distance_scores = options.distance_scores.to(at::kDouble);
      const AttentionOutput expected = cached_attention(
          queries.to(at::kDouble), keys_values.to(type).to(at::kDouble).index_select(0, places.argsort()),
          history, exact);
      on_each_target([&] {
        const at::Tensor cache = empty_cache(keys_values, 7);
        EXPECT_EQ(cache.nbytes(), keys_values.numel() * at::elementSize(type));
        store_in_cache(keys_values, cache, places);
        const AttentionOutput found = cached_attention(queries, cache, history, options);
        EXPECT_LT((found.context - expected.context).abs().max().item<double>(), 1e-5);
        EXPECT_LT((found.distance_weights - expected.distance_weights).abs().max().item<double>(), 1e-5);
      });
    }
  }
  Session::current().placement = {};
}

TEST(Bf16, EqualsAProductOfOperandsThatLibtorchRounded) {
  if (std::ranges::count(cpu_features(), "avx512_bf16") == 0) GTEST_SKIP() << "this processor has no bf16";
  const auto view_of = [](const at::Tensor& m) {
    return kernels::MatrixView{m.const_data_ptr<float>(), m.stride(0), m.stride(1)};
  };
  const auto rounded = [](const at::Tensor& m) { return m.to(at::kBFloat16).to(at::kDouble); };
  for (const auto& [rows, depth, columns] : {std::tuple{2, 3, 5}, {1, 64, 64}, {401, 1027, 150}}) {
    for (const int layout : {0, 1, 2, 3}) {
      const at::Tensor a = layout % 2 == 0 ? at::randn({rows, depth}) : at::randn({depth, rows}).t();
      const at::Tensor b = layout / 2 == 0 ? at::randn({depth, columns}) : at::randn({columns, depth}).t();
      const at::Tensor bias = at::randn({columns});
      const at::Tensor expected = at::matmul(rounded(a), rounded(b)) + bias;
      const at::Tensor packed =
          at::empty({kernels::round_up(columns, kernels::strip_width), packed_bf16_depth(depth)});
      on_each_target([&] {
        pack_bf16(view_of(b), depth, columns, packed.data_ptr<float>());
        for (const float* packed_b : {data_or_null({}), data_or_null(packed)}) {
          const at::Tensor c = at::empty({rows, columns});
          multiply_bf16({rows, columns, depth, view_of(a), view_of(b), c.data_ptr<float>(), columns,
                         data_or_null(bias), false, false, packed_b});
          EXPECT_LT((c - expected).abs().max().item<double>(), 2e-4) << rows << " rows, layout " << layout;
        }
      });
    }
  }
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
