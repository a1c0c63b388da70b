#include "models/tabnet/tabnet.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "core/checkpoint/safetensors.h"
#include "core/device/device.h"

namespace zoo::tabnet {
namespace {

using Pass = Prediction (TabNet::*)(const at::Tensor&);

/// The error as a share of the expected tensor's size.
double relative_error(const at::Tensor& found, const at::Tensor& expected) {
  return (found.to(at::kDouble) - expected).norm().item<double>() /
         (expected.to(at::kDouble).norm().item<double>() + 1e-3);
}

TEST(Masks, MatchValuesWorkedOutByHand) {
  const at::Tensor logits = at::tensor({1.0, 0.8, 0.1});
  EXPECT_LT(relative_error(select_features(logits, Mask::Sparsemax), at::tensor({0.6, 0.4, 0.0})), 1e-9);
  EXPECT_LT(relative_error(select_features(logits, Mask::Entmax), at::tensor({0.5292, 0.3937, 0.0770})),
            2e-4);
}

TEST(GhostBatches, AreCutLikeTorchChunkButNeverLeaveOneRow) {
  using Bounds = std::vector<std::size_t>;
  EXPECT_EQ(ghost_bounds(129, 128), (Bounds{0, 65, 129}));
  EXPECT_EQ(ghost_bounds(1028, 128), (Bounds{0, 115, 230, 345, 460, 575, 690, 805, 920, 1028}));
  EXPECT_EQ(ghost_bounds(5, 2), (Bounds{0, 2, 5}));
  EXPECT_EQ(ghost_bounds(1, 128), (Bounds{0, 1}));
}

void expect_golden_changes(const SafetensorsFile& golden,
                           const torch::OrderedDict<std::string, at::Tensor>& tensors) {
  for (const auto& [key, entry] : golden.entries()) {
    const std::string name = key.substr(key.find('/') + 1);
    if (name == key) continue;
    ASSERT_TRUE(tensors.contains(name)) << name;
    if (key.starts_with("before/")) continue;
    EXPECT_LT(
        relative_error(key.starts_with("after/") ? tensors[name] : tensors[name].grad(), golden.read(key)),
        2e-3)
        << key;
  }
}

void expect_like_pytorch_tabnet(Mask mask, Pass pass) {
  const SafetensorsFile golden(mask == Mask::Entmax ? "golden_entmax.safetensors"
                                                    : "golden_sparsemax.safetensors");
  TabNet network({.n_d = 3,
                  .n_a = 2,
                  .n_steps = 2,
                  .n_shared = 2,
                  .n_independent = 1,
                  .virtual_batch_size = 16,
                  .gamma = 1.5F,
                  .mask = mask},
                 {{}, {3, 2}, {}, {}, {5, 3}, {}}, {{4, 2}}, 3);
  auto tensors = network.named_parameters();
  tensors.update(network.named_buffers());
  for (const auto& item : tensors) golden.read_into("before/" + item.key(), item.value());

  const Prediction prediction = (network.*pass)(golden.read("x"));
  (prediction.output.square().mean() + (prediction.entropy / 37)).backward();
  EXPECT_LT(relative_error(prediction.output, golden.read("output")), 1e-4);
  EXPECT_LT(relative_error(prediction.entropy / 37, golden.read("entropy")), 1e-4);
  expect_golden_changes(golden, tensors);

  network.eval();
  const at::NoGradGuard no_gradients;
  EXPECT_LT(relative_error((network.*pass)(golden.read("x")).output, golden.read("eval_output")), 1e-4);
}

TEST(TabNet, BothVersionsMatchPytorchTabnet) {
  for (const Mask mask : {Mask::Sparsemax, Mask::Entmax}) {
    expect_like_pytorch_tabnet(mask, &TabNet::forward_reference);
    expect_like_pytorch_tabnet(mask, &TabNet::forward);
  }
}

TEST(TabNet, PretrainingMatchesPytorchTabnet) {
  const SafetensorsFile golden("golden_pretraining.safetensors");
  TabNet network(
      {.n_d = 3, .n_a = 2, .n_steps = 2, .n_shared = 1, .n_independent = 1, .virtual_batch_size = 16},
      {{}, {3, 2}, {}, {}, {}, {}}, {}, 0);
  network.add_decoder(1, 1);
  auto tensors = network.named_parameters();
  tensors.update(network.named_buffers());
  for (const auto& item : tensors) {
    if (!item.key().starts_with("tabnet.initial_bn")) golden.read_into("before/" + item.key(), item.value());
  }
  const at::Tensor loss = network.reconstruction_loss(golden.read("x"), golden.read("hidden")).mean();
  loss.backward();
  EXPECT_LT(relative_error(loss, golden.read("loss")), 1e-4);
  expect_golden_changes(golden, tensors);
}

struct Shape {
  const char* name;
  Config config;
  std::int64_t rows;
  std::vector<Feature> features;
  std::vector<std::vector<std::size_t>> groups;
  double attention_gain = 1;  // A small one makes the masks dense.
};

std::shared_ptr<TabNet> make_network(const Shape& shape) {
  device().seed(5);
  auto network = std::make_shared<TabNet>(shape.config, shape.features, shape.groups, 3);
  for (const auto& item : network->named_parameters()) {
    if (item.value().dim() > 1) continue;
    item.value().detach().add_(at::randn_like(item.value()), 0.2);
    if (item.key().find("att_") != std::string::npos) item.value().detach().mul_(shape.attention_gain);
  }
  return network;
}

/// Compares the fused kernels with the reference in double precision.
void expect_fused_like_reference(const Shape& shape) {
  SCOPED_TRACE(shape.name);
  const auto fused = make_network(shape);
  const auto reference = make_network(shape);
  for (const auto& tensors : {reference->parameters(), reference->buffers()}) {
    for (const at::Tensor& tensor : tensors) {
      if (tensor.is_floating_point()) tensor.set_data(tensor.to(at::kDouble));
    }
  }
  const at::Tensor x = (at::randn({shape.rows, std::ssize(shape.features)}) * 3) + 10;
  for (std::int64_t i = 0; i < x.size(1); ++i) {
    if (shape.features[i].categories > 0) x.select(1, i).random_(shape.features[i].categories);
  }
  const at::Tensor direction = at::randn({shape.rows, 3});

  if (shape.rows % 2 == 1) {  // As in the trainer: the gradients exist, and are added to in place.
    for (const auto& item : fused->named_parameters()) {
      if (!item.key().starts_with("tabnet.initial_bn")) {
        item.value().mutable_grad() = at::zeros_like(item.value());
      }
    }
  }

  const Prediction found = fused->forward(x);
  const Prediction expected = reference->forward_reference(x.to(at::kDouble));
  for (const Prediction& prediction : {found, expected}) {
    ((prediction.output * direction).sum() + (0.3 * prediction.entropy)).backward();
  }
  EXPECT_LT(relative_error(found.output, expected.output), 2e-4);
  EXPECT_LT(relative_error(found.entropy, expected.entropy), 2e-4);

  const auto expected_parameters = reference->named_parameters();
  double largest = 0;
  for (const at::Tensor& parameter : reference->parameters()) {
    if (parameter.grad().defined()) largest = std::max(largest, parameter.grad().norm().item<double>());
  }
  for (const auto& item : fused->named_parameters()) {
    const at::Tensor gradient = expected_parameters[item.key()].grad();
    ASSERT_EQ(item.value().grad().defined(), gradient.defined()) << item.key();
    if (!gradient.defined()) continue;
    // A gradient that cancels to nothing is left with the rounding of its terms.
    EXPECT_LT((item.value().grad() - gradient).norm().item<double>(),
              (5e-3 * gradient.norm().item<double>()) + (1e-5 * largest))
        << item.key();
  }
  const auto expected_buffers = reference->named_buffers();
  for (const auto& item : fused->named_buffers()) {
    EXPECT_LT(relative_error(item.value(), expected_buffers[item.key()]), 2e-4) << item.key();
  }

  const at::NoGradGuard no_gradients;
  fused->eval();
  reference->eval();
  for (const std::int64_t rows : {shape.rows, std::int64_t{1}}) {
    const at::Tensor part = x.slice(0, 0, rows);
    EXPECT_LT(relative_error(fused->forward(part).output,
                             reference->forward_reference(part.to(at::kDouble)).output),
              5e-4);
  }
}

TEST(TabNet, FusedKernelsMatchTheReferenceOnOddShapesAndEveryInstructionSet) {
  using Features = std::vector<Feature>;
  const std::vector<Shape> shapes{
      {"defaults", {}, 300, Features(54)},
      {"one column", {.n_d = 3, .n_a = 2, .n_steps = 1}, 19, Features(1)},
      {"ragged ghosts",
       {.n_d = 5, .n_a = 3, .virtual_batch_size = 13, .mask = Mask::Entmax},
       101,
       Features(7)},
      {"no shared layer",
       {.n_d = 17, .n_a = 19, .n_steps = 2, .n_shared = 0, .n_independent = 1},
       129,
       Features(9)},
      {"no independent layer",
       {.n_steps = 4, .n_shared = 3, .n_independent = 0, .gamma = 2},
       65,
       Features(33)},
      {"categories and groups",
       {.virtual_batch_size = 32, .mask = Mask::Entmax},
       77,
       {{4, 3}, {}, {}, {9, 1}, {}, {2, 5}},
       {{5, 1}, {2, 3}}},
      {"dense masks", {.n_steps = 2}, 50, Features(45), {}, 0.01},
      {"wide", {.n_steps = 2, .gamma = 2, .mask = Mask::Entmax}, 70, Features(611)}};

  const std::int64_t supported = hwy::SupportedTargets();
  for (std::int64_t left = supported; left != 0; left &= left - 1) {
    SCOPED_TRACE(hwy::TargetName(left & -left));
    hwy::SetSupportedTargetsForTest(left);  // The best of these is the lowest bit.
    at::set_num_threads(left == supported ? 3 : 1);
    for (const Shape& shape : shapes) expect_fused_like_reference(shape);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(TabNet, ANotANumberReachesTheOutput) {
  TabNet network({}, std::vector<Feature>(5), {}, 1);
  const at::Tensor x = at::randn({20, 5});
  x[3][2] = NAN;
  EXPECT_TRUE(network.forward(x).output.isnan().any().item<bool>());
}

}  // namespace
}  // namespace zoo::tabnet
