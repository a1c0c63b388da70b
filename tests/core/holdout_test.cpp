#include "core/train/holdout.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <numeric>
#include <set>

#include "tests/support/empty_batch.h"
#include "zoo/random.h"

namespace zoo::testing {
namespace {

using Key = std::function<std::uint64_t(ExampleId)>;

struct Keyed : Dataset {
  std::size_t size() const override { return count; }
  Batch batch(std::span<const ExampleId> /*examples*/,
              const std::optional<Augmentation>& /*augmentation*/) const override {
    return {};
  }
  std::uint64_t group(ExampleId example) const override { return group_of(example); }
  std::uint64_t content(ExampleId example) const override { return content_of(example); }
  std::uint32_t stratum(ExampleId example) const override { return class_of(example); }

  std::size_t count = 1000;
  Key group_of = std::identity();
  Key content_of = std::identity();
  Key class_of = [](ExampleId /*example*/) { return 0; };
};

struct Split {
  explicit Split(const Keyed& data, HoldoutRule rule = HoldoutRule::Format2) : train(data.count) {
    std::iota(train.begin(), train.end(), 0);
    valid = hold_out(data, train, data.count / 10, rule);
  }

  std::ptrdiff_t shared(const Key& key) const {
    std::set<std::uint64_t> trained;
    for (const ExampleId example : train) trained.insert(key(example));
    return std::ranges::count_if(valid, [&](ExampleId example) { return trained.contains(key(example)); });
  }

  std::vector<ExampleId> train;
  std::vector<ExampleId> valid;
};

TEST(Holdout, CopiesStayOnOneSideWhateverTheirLabels) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Keyed data;
    data.content_of = [&](ExampleId example) { return Random({seed, example}).below(40 + (20 * seed)); };
    data.class_of = [&](ExampleId example) { return Random({example, seed, 1}).below(1 + (seed % 4)); };
    const Split split(data);
    EXPECT_EQ(split.shared(data.content_of), 0);
    EXPECT_EQ(split.train.size() + split.valid.size(), data.count);
    EXPECT_NEAR(split.valid.size(), 100, 40);
  }
}

TEST(Holdout, EachClassGivesItsShareAndKeepsSomeForTraining) {
  Keyed data;
  const std::vector<ExampleId> ends{1, 4, 34, 1000};
  data.class_of = [&](ExampleId example) { return std::ranges::upper_bound(ends, example) - ends.begin(); };
  std::vector<int> held(4);
  for (const ExampleId example : Split(data).valid) ++held[data.class_of(example)];
  EXPECT_THAT(held, ::testing::ElementsAre(0, 1, 3, 97));
}

TEST(Holdout, NoGroupIsSplitHoweverFewOrUneven) {
  const std::vector<Key> groupings{[](ExampleId example) { return example % 2; },
                                   [](ExampleId example) { return example % 3; },
                                   [](ExampleId example) { return example < 950 ? 0 : example % 7; },
                                   [](ExampleId example) { return example / 10; }};
  for (const Key& grouping : groupings) {
    Keyed data;
    data.group_of = grouping;
    const Split split(data);
    EXPECT_EQ(split.shared(grouping), 0);
    EXPECT_GE(split.train.size(), 500);
    EXPECT_FALSE(split.valid.empty());
  }
}

TEST(Holdout, WholeGroupsBringARareClassAlong) {
  for (std::uint64_t rare = 0; rare < 10; ++rare) {
    Keyed data;
    data.group_of = [](ExampleId example) { return example / 25; };
    data.class_of = [&](ExampleId example) { return example / 25 % 10 == rare ? 1 : 0; };
    const Split split(data);
    EXPECT_EQ(split.shared(data.group_of), 0);
    EXPECT_GT(std::ranges::count(split.valid, 1, data.class_of), 0);
    EXPECT_GT(std::ranges::count(split.train, 1, data.class_of), 0);
  }
}

TEST(Holdout, ACopyInAnotherGroupIsNotScored) {
  Keyed data;
  data.group_of = [](ExampleId example) { return example / 100; };
  data.content_of = [](ExampleId example) { return example % 4 == 0 ? example % 100 : example; };
  const Split split(data);
  EXPECT_EQ(split.shared(data.content_of), 0);
  EXPECT_EQ(split.valid.size(), 75);
}

TEST(Holdout, ARunOfFormat1KeepsItsSplit) {
  Keyed data;
  const Split plain(data);
  data.group_of = [](ExampleId example) { return example % 2; };
  data.content_of = [](ExampleId example) { return example / 2; };
  EXPECT_EQ(Split(data, HoldoutRule::Format1).valid, plain.valid);
}

}  // namespace
}  // namespace zoo::testing
