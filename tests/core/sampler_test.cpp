#include "core/train/sampler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include "tests/support/empty_batch.h"

namespace zoo::testing {
namespace {

using Ids = std::vector<ExampleId>;

class Lengths : public Dataset {
 public:
  std::size_t size() const override { return 5000; }
  double cost(ExampleId example) const override { return example == 7 ? 900 : 1 + (example * 7919 % 60); }
  std::size_t corpus(ExampleId example) const override { return example < 4900 ? 0 : 1; }
  Batch batch(std::span<const ExampleId> /*examples*/,
              const std::optional<Augmentation>& /*augmentation*/) const override {
    return {};
  }
};

class Sampling : public ::testing::Test {
 protected:
  Sampling() { std::iota(all.begin(), all.end(), 0); }

  static std::vector<Ids> take(Sampler& sampler, std::size_t most = SIZE_MAX) {
    std::vector<Ids> batches;
    for (bool has_ended = false; !has_ended && batches.size() < most; has_ended = sampler.advance()) {
      batches.emplace_back(sampler.batch().begin(), sampler.batch().end());
    }
    return batches;
  }

  static Ids sorted(const std::vector<Ids>& batches) {
    Ids examples;
    for (const Ids& batch : batches) examples.insert(examples.end(), batch.begin(), batch.end());
    std::ranges::sort(examples);
    return examples;
  }

  Lengths dataset;
  Ids all = Ids(dataset.size());
};

TEST_F(Sampling, EachEpochHasEveryExampleOnceInANewOrder) {
  Sampler sampler(dataset, all, {.batching = {64}});
  const std::vector<Ids> first = take(sampler);
  const std::vector<Ids> second = take(sampler);
  EXPECT_EQ(sorted(first), all);
  EXPECT_EQ(sorted(second), all);
  EXPECT_NE(first, second);
  EXPECT_EQ(first.size(), 79);
  EXPECT_EQ(sampler.epochs_done(), 2);
}

TEST_F(Sampling, WeightsShareOutAnEpochAndLaterEpochsGoOnWithTheRest) {
  Sampler sampler(dataset, all, {.batching = {64}, .mixture = {.weights = {7, 3}, .epoch_size = 1000}});
  std::vector<int> draws(all.size());
  for (int epoch = 0; epoch < 7; ++epoch) {
    const Ids examples = sorted(take(sampler));
    EXPECT_EQ(examples.size(), 1000);
    EXPECT_EQ(std::ranges::lower_bound(examples, 4900) - examples.begin(), 700);
    for (const ExampleId example : examples) ++draws[example];
  }
  for (const ExampleId example : all) ASSERT_EQ(draws[example], example < 4900 ? 1 : 21);
}

TEST_F(Sampling, WithoutBucketsABatchIsFilledByItsOwnCosts) {
  Sampler sampler(dataset, all, {.batching = {1000, true}});
  const std::vector<Ids> batches = take(sampler);
  EXPECT_EQ(sorted(batches), all);
  for (std::size_t i = 0; i + 1 < batches.size(); ++i) {
    double cost = 0;
    for (const ExampleId example : batches[i]) cost += dataset.cost(example);
    EXPECT_LE(cost, 1000);
    EXPECT_GT(cost + dataset.cost(batches[i + 1][0]), 1000);
  }
}

TEST_F(Sampling, AStubJoinsTheBatchBeforeIt) {
  Sampler sampler(dataset, all, {.batching = {4999}, .smallest_batch = 2});
  EXPECT_EQ(take(sampler).size(), 1);
}

TEST_F(Sampling, TokenBatchesKeepToTheirSizeAndPadLittle) {
  Sampler sampler(dataset, all, {.batching = {500, true}, .uses_buckets = true});
  const std::vector<Ids> batches = take(sampler);
  EXPECT_EQ(sorted(batches), all);
  double tokens = 0;
  double padded = 0;
  for (const Ids& batch : batches) {
    double longest = 0;
    for (const ExampleId example : batch) {
      longest = std::max(longest, dataset.cost(example));
      tokens += dataset.cost(example);
    }
    padded += longest * static_cast<double>(batch.size());
    EXPECT_TRUE(longest * static_cast<double>(batch.size()) <= 500 || batch == Ids{7});
  }
  EXPECT_LT(padded / tokens, 1.05);
}

TEST_F(Sampling, ACursorContinuesExactly) {
  const Sampler::Options options{.batching = {500, true}, .uses_buckets = true, .seed = 3};
  Sampler sampler(dataset, all, options);
  take(sampler);
  take(sampler, 17);
  Sampler resumed(dataset, all, options, sampler.cursor());
  EXPECT_EQ(take(resumed), take(sampler));
}

TEST_F(Sampling, ChangingTheBatchSizeMidEpochLosesAndRepeatsNothing) {
  std::vector<Ids> batches;
  Cursor cursor;
  for (const double size : {32, 100, 7}) {
    Sampler sampler(dataset, all, {.batching = {size}, .uses_buckets = true}, cursor);
    const std::vector<Ids> taken = take(sampler, size == 7 ? SIZE_MAX : 9);
    EXPECT_EQ(std::ranges::max(taken, {}, &Ids::size).size(), size);
    batches.insert(batches.end(), taken.begin(), taken.end());
    cursor = sampler.cursor();
  }
  EXPECT_EQ(sorted(batches), all);
}

}  // namespace
}  // namespace zoo::testing
