// When work is recorded and replayed, and when it must not be.

#include <ATen/ATen.h>
#include <gmock/gmock.h>

#include <bit>
#include <set>

#include "core/device/device.h"
#include "core/memory/splitter.h"
#include "models/ops/buckets.h"
#include "zoo/graphs.h"

namespace zoo::testing {
namespace {

class Replay : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!device().recorder()) GTEST_SKIP() << "this device has no graphs";
    Session::current().listener = [this](const Event& event) {
      if (event.kind == Event::Kind::Warning) warnings.push_back(event.text);
    };
  }
  void TearDown() override { Session::current().listener = nullptr; }

  /// The sum of what `work` makes of `size` times the number `value`.
  double run(Graphs& graphs, double value, const std::function<at::Tensor(const at::Tensor&)>& work,
             std::int64_t size = 3) {
    const auto counted = [&](const Graphs::Tensors& inputs) {
      ++calls;
      return Graphs::Tensors{work(inputs[0])};
    };
    return graphs.run({}, {to_device(at::full({size}, value))}, counted)[0].sum().item<double>();
  }

  int calls = 0;
  std::vector<std::string> warnings;
};

TEST_F(Replay, EachShapeGetsAGraphThatReadsItsNewInputs) {
  Graphs graphs("doubling");
  for (int round = 0; round < 10; ++round) {
    if (round == 4) calls = 0;
    for (const std::int64_t size : {3, 5}) {
      EXPECT_EQ(run(graphs, round, [](const at::Tensor& x) { return x * 2; }, size), 2 * round * size);
    }
  }
  EXPECT_EQ(calls, 0);
  EXPECT_THAT(warnings, ::testing::IsEmpty());
}

TEST_F(Replay, WhatTheWorkChangesIsChangedOnceForEachRun) {
  const at::Tensor total = to_device(at::zeros({3}));
  Graphs graphs("adding", {total});
  for (int round = 1; round <= 8; ++round) {
    EXPECT_EQ(run(graphs, round, [&](const at::Tensor& x) { return total.add_(x).clone(); }),
              3 * round * (round + 1) / 2);
  }
  EXPECT_FALSE(graphs.has_stopped());
}

TEST_F(Replay, ItDrawsWhatThePlainWorkWould) {
  const auto noisy = [](const at::Tensor& x) { return at::empty_like(x).uniform_() + x; };
  const auto draws = [&](bool replays) {
    Graphs graphs("drawing");
    if (!replays) graphs.stop();
    device().seed(7);
    std::vector<double> sums(8);
    std::ranges::generate(sums, [&] { return run(graphs, 1, noisy); });
    EXPECT_EQ(graphs.has_stopped(), !replays);
    return sums;
  };
  EXPECT_EQ(draws(true), draws(false));
}

TEST_F(Replay, AGraphThatHasKeptANumberOfTheHostsIsFoundOut) {
  Graphs graphs("scaling");
  for (int round = 1; round <= 8; ++round) {
    EXPECT_EQ(run(graphs, 1, [&](const at::Tensor& x) { return x * round; }), 3 * round);
  }
  EXPECT_THAT(warnings,
              ::testing::ElementsAre(::testing::HasSubstr("the graph of scaling failed its trial")));
}

TEST_F(Replay, WorkThatWaitsOrUploadsIsNeverRecorded) {
  const std::array<std::function<at::Tensor(const at::Tensor&)>, 2> works{
      [](const at::Tensor& x) { return x + x[0].item<float>(); },
      [](const at::Tensor& x) { return x * to_device(at::full({3}, 2.0)); }};
  for (const auto& work : works) {
    Graphs graphs("that");
    calls = 0;
    for (int round = 0; round < 6; ++round) EXPECT_EQ(run(graphs, round, work), 6 * round);
    EXPECT_EQ(calls, 6);
  }
  EXPECT_THAT(warnings, ::testing::IsEmpty());
}

TEST_F(Replay, AnExampleThatFitsOnlyWithoutGraphsRunsSo) {
  const auto needs_all_memory = [&](std::size_t begin, std::size_t end) {
    TORCH_CHECK_WITH(OutOfMemoryError, Graphs("that").has_stopped(), "no room for graphs");
    calls += static_cast<int>(end - begin);
  };
  Splitter("that").for_each_piece({.size = 3, .cost = [](std::size_t) { return 1; }}, needs_all_memory);
  run_in_pieces(3, 3, needs_all_memory);
  EXPECT_EQ(calls, 6);
  EXPECT_FALSE(Graphs("the next").has_stopped());
}

TEST(Buckets, HoldTheirSizeAndWasteLittle) {
  std::set<std::int64_t> all;
  for (std::int64_t size = 1; size <= 4096; ++size) {
    const std::int64_t bucket = *all.insert(ops::bucket_of(size, 4)).first;
    EXPECT_GE(bucket, size);
    EXPECT_LT(4 * bucket, 5 * size);
    EXPECT_EQ(ops::bucket_of(size, 1), std::bit_ceil(static_cast<std::uint64_t>(size)));
  }
  EXPECT_EQ(all.size(), 4 + (10 * 4));
}

}  // namespace
}  // namespace zoo::testing
