#include "core/train/learner.h"

#include <ATen/ATen.h>
#include <torch/optim/adam.h>
#include <torch/optim/adamw.h>
#include <torch/optim/rmsprop.h>
#include <torch/optim/sgd.h>

#include <barrier>
#include <numeric>

#include "core/memory/allocator.h"
#include "core/model/resolve.h"
#include "core/train/evaluator.h"
#include "tests/support/scratch.h"
#include "tests/support/toy_family.h"

namespace zoo::testing {
namespace {

/// Two ranks as two threads.
class ThreadRank : public Collective {
 public:
  struct Shared {
    std::barrier<> barrier{2};
    std::array<at::Tensor, 2> tensors;
    std::vector<std::string> bytes{2};
  };

  ThreadRank(Shared& shared, std::size_t rank) : Collective({rank, 2}), _shared(shared), _rank(rank) {}

  void start(const at::Tensor& tensor, Reduction reduction) const override {
    ++started;
    _shared.tensors[_rank] = tensor.clone();
    _shared.barrier.arrive_and_wait();
    const at::Tensor& other = _shared.tensors[1 - _rank];
    tensor.copy_(reduction == Reduction::Sum ? tensor + other : at::maximum(tensor, other));
    _shared.barrier.arrive_and_wait();
  }

  void finish() const override {}

  std::vector<std::string> gather(std::string bytes) const override {
    _shared.bytes[_rank] = std::move(bytes);
    _shared.barrier.arrive_and_wait();
    std::vector<std::string> all = _shared.bytes;
    _shared.barrier.arrive_and_wait();
    return all;
  }

  mutable int started = 0;

 private:
  Shared& _shared;
  std::size_t _rank;
};

class Learning : public ScratchTest {
 protected:
  Learning() {
    install_tensor_allocator();
    family.spec = family.family->spec();
    data = Subset::whole(
        make_model({}).task().load({family.family->write_demo(folder(), 0).train}, Purpose::Training),
        "demo");
  }

  Model make_model(SettingValues values) const {
    values.emplace("model.dropout", "0");
    return {{"toy", &family, &extensions, resolve_preset(family.spec, {.values = values})}, Assets()};
  }

  Update update(std::int64_t step, double rate = 0.05) const {
    return {.batch = std::span(data.examples).subspan(41 * step, 41), .step = step, .learning_rate = rate};
  }

  at::Tensor gradient_with(const SettingValues& values) const {
    const Model model = make_model(values);
    Learner learner(model, *data.dataset);
    learner.learn(update(0));
    return learner.weights().gradient().clone();
  }

  /// Trains two equal models, one by the Learner and one by a plain loop with libtorch's own optimiser.
  template <typename Reference, typename Options>
  void expect_like_libtorch(SettingValues values, const Options& options) const {
    values[values["optimizer.name"] == "adamw" ? "optimizer.weight_decay" : "optimizer.l2"] = "0.1";
    values["optimizer.clip_norm"] = "0.5";
    const Model ours = make_model(values);
    const Model theirs = make_model(values);
    Learner learner(ours, *data.dataset);
    Reference reference(theirs.task().network().parameters(), options);
    for (std::int64_t step = 0; step < 8; ++step) {
      learner.learn(update(step));
      reference.zero_grad();
      const Batch batch = data.dataset->batch(update(step).batch, Augmentation());
      (theirs.task().forward(batch).loss[0].sum / data.dataset->count("tokens", update(step).batch))
          .backward();
      const std::vector<at::Tensor> parameters = theirs.task().network().parameters();
      const double norm =
          std::hypot(parameters[0].grad().norm().item<double>(), parameters[1].grad().norm().item<double>());
      for (const at::Tensor& parameter : parameters) parameter.grad().mul_(std::min(1.0, 0.5 / norm));
      reference.step();
    }
    for (const auto& [name, tensor] : ours.tensors()) {
      EXPECT_TRUE(at::allclose(tensor, theirs.tensors()[name], 1e-3, 1e-4))
          << values["optimizer.name"] << ' ' << name;
    }
  }

  FamilyEntry family{make_toy_family()};
  Extensions extensions = built_in_extensions();
  Subset data;
};

TEST_F(Learning, OptimisersMatchLibtorchs) {
  namespace optim = torch::optim;
  expect_like_libtorch<optim::SGD>({{"optimizer.name", "sgd"}},
                                   optim::SGDOptions(0.05).momentum(0.9).weight_decay(0.1));
  expect_like_libtorch<optim::RMSprop>({{"optimizer.name", "rmsprop"}},
                                       optim::RMSpropOptions(0.05).momentum(0.9).weight_decay(0.1));
  expect_like_libtorch<optim::Adam>({{"optimizer.name", "adam"}}, optim::AdamOptions(0.05).weight_decay(0.1));
  expect_like_libtorch<optim::AdamW>({{"optimizer.name", "adamw"}},
                                     optim::AdamWOptions(0.05).weight_decay(0.1));
}

TEST_F(Learning, AccumulatedPiecesOfUnequalTokenCountsGiveTheWholeGradient) {
  EXPECT_TRUE(at::allclose(gradient_with({{"trainer.accumulate", "6"}}), gradient_with({}), 1e-4, 1e-7));
}

TEST_F(Learning, ARetryAfterRunningOutOfMemoryLeavesNoTrace) {
  const SettingValues values{{"model.width", "512"}, {"model.dropout", "0.3"}};
  const Model squeezed = make_model(values);
  Learner learner(squeezed, *data.dataset);
  {
    const TensorAllowance allowance(tensor_memory().live + (2 << 20));
    learner.learn(update(0));
  }
  ASSERT_NE(learner.splitter()->limit(), Splitter::unlimited);

  // One that knew the right pieces from the start ends with the same weights, dropout masks and buffers.
  const Model told = make_model(values);
  Learner knowing(told, *data.dataset);
  knowing.splitter()->set_limit(learner.splitter()->limit());
  knowing.learn(update(0));
  for (const auto& [name, tensor] : squeezed.tensors()) {
    EXPECT_TRUE(at::equal(tensor, told.tensors()[name])) << name;
  }
}

TEST_F(Learning, ABatchSplitForMemoryGivesTheWholeGradient) {
  const at::Tensor whole = gradient_with({{"model.width", "512"}});
  const TensorAllowance allowance(tensor_memory().live + (2 << 20));
  EXPECT_TRUE(at::allclose(gradient_with({{"model.width", "512"}}), whole, 1e-4, 1e-7));
}

TEST_F(Learning, WeightNoiseChangesTheGradientAndNotTheWeights) {
  EXPECT_FALSE(at::allclose(gradient_with({{"optimizer.weight_noise", "0.1"}}), gradient_with({})));
  EXPECT_TRUE(
      at::equal(gradient_with({{"optimizer.weight_noise", "0.1"}, {"optimizer.weight_noise_start", "9"}}),
                gradient_with({})));
  const Model model = make_model({{"optimizer.weight_noise", "0.1"}, {"optimizer.skip_norm", "1e-9"}});
  Learner(model, *data.dataset).learn(update(0));
  EXPECT_TRUE(at::equal(model.tensors()["output"], make_model({}).tensors()["output"]));
}

TEST_F(Learning, ADiscardedUpdateChangesNothing) {
  const Model model = make_model({{"optimizer.skip_norm", "1e-9"}});
  EXPECT_EQ(Learner(model, *data.dataset).learn(update(0)).outcome, StepResult::Outcome::GradientTooLarge);
  for (const auto& [name, tensor] : make_model({}).tensors()) {
    EXPECT_TRUE(at::equal(tensor, model.tensors()[name])) << name;
  }
}

TEST_F(Learning, TheMovingAverageFollowsItsFormula) {
  const Model model = make_model({{"trainer.ema", "0.3"}});
  Learner learner(model, *data.dataset);
  const at::Tensor weight = model.tensors()["output"].detach();
  at::Tensor expected = weight.clone();
  for (const auto& [step, decay] : {std::pair{0, 2.0 / 11}, {1, 3.0 / 12}, {2, 0.3}, {3, 0.3}}) {
    learner.learn(update(step));
    expected = (decay * expected) + ((1 - decay) * weight);
  }
  const at::Tensor unaveraged = weight.clone();
  learner.swap_average();
  EXPECT_TRUE(at::allclose(weight, expected, 1e-5, 1e-7));
  learner.swap_average();
  EXPECT_TRUE(at::equal(weight, unaveraged));
}

TEST(Shares, CoverTheBatchOnceAndEvenOutItsCost) {
  const auto cost = [](std::size_t position) { return static_cast<double>(1 + (position * position % 7)); };
  for (const std::size_t granule : {1, 2, 8}) {
    for (std::size_t size = granule; size < 70; ++size) {
      for (std::size_t count = 1; count < 10; ++count) {
        std::size_t next = 0;
        for (std::size_t rank = 0; rank < count; ++rank) {
          const auto [begin, end] = share_of({size, cost}, {rank, count}, granule);
          ASSERT_EQ(begin, std::exchange(next, end));
          ASSERT_TRUE((end == begin && rank > 0) || end >= begin + std::min<std::size_t>(granule, 2));
        }
        ASSERT_EQ(next, size);
      }
    }
  }
  EXPECT_EQ(share_of({6, [](std::size_t position) { return position == 0 ? 5.0 : 1.0; }}, {0, 2}, 1).second,
            1U);
}

TEST(GradientReducer, SendsBucketsDuringTheBackwardPassAndMergesBuffers) {
  ThreadRank::Shared shared;
  const auto run = [&](std::size_t index) {
    torch::nn::Module network;
    const at::Tensor first = network.register_parameter("first", at::ones({1024, 1024}));
    const at::Tensor second = network.register_parameter("second", at::ones({1024, 1024}));
    const at::Tensor mean = network.register_buffer("mean", at::tensor({1.0F, -INFINITY}));
    const at::Tensor longest = network.register_buffer("longest", at::zeros({}, at::kLong));
    const Weights weights(network, {});
    const ThreadRank rank(shared, index);
    GradientReducer exchange(weights, rank);

    mean[0].add_(index == 0 ? 4 : 8);
    longest.fill_(index == 0 ? 7 : 3);
    const at::Tensor hidden = first * static_cast<double>(index + 1);
    hidden.register_hook([&](const at::Tensor&) { EXPECT_EQ(rank.started, 1); });
    exchange.expect_last_pass();
    (hidden * second).sum().backward();
    EXPECT_EQ(exchange.finish(index == 0 ? 0.25 : 0.75, at::zeros({1}), {static_cast<double>(index)})[0], 1);
    EXPECT_TRUE(weights.gradient().eq(3).all().item<bool>());
    EXPECT_TRUE(at::equal(mean, at::tensor({8.0F, -INFINITY})));
    EXPECT_EQ(longest.item<int>(), 7);
  };
  const std::jthread other(run, 1);
  run(0);
}

TEST_F(Learning, TwoRanksGetTheWeightsAndScoresOfOne) {
  const auto run = [&](const Model& model, const Collective& job) {
    Learner learner(model, *data.dataset, job);
    for (std::int64_t step = 0; step < 4; ++step) learner.learn(update(step));
    return Evaluator(model, data, 77, job).evaluate().value_or(Scores());
  };
  const std::array models{make_model({}), make_model({}), make_model({})};
  const Scores alone = run(models[2], ranks());
  ThreadRank::Shared shared;
  const std::jthread other([&] { run(models[1], ThreadRank(shared, 1)); });
  const Scores together = run(models[0], ThreadRank(shared, 0));

  EXPECT_TRUE(at::allclose(models[0].tensors()["output"], models[2].tensors()["output"], 1e-3, 1e-5));
  for (const auto& [name, value] : alone) EXPECT_NEAR(together.get(name), value, 1e-4) << name;
}

}  // namespace
}  // namespace zoo::testing
