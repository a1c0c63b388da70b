#include "core/base/session.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>

#include "core/base/ledger.h"
#include "core/device/generator.h"
#include "core/memory/allocator.h"
#include "core/model/model.h"
#include "core/model/resolve.h"
#include "core/model/upgrade.h"
#include "core/train/loader.h"
#include "tests/support/scratch.h"
#include "tests/support/toy_family.h"
#include "zoo/account.h"
#include "zoo/log.h"
#include "zoo/parallel.h"

namespace zoo::testing {
namespace {

template <typename Work>
auto within(Session& session, const Work& work) {
  const Session::Scope scope(session);
  return work();
}

at::Tensor draw_in_many_ways() {
  return at::cat({at::randn({20}), at::rand({3}), at::dropout(at::ones({30}), 0.5, true),
                  at::randperm(9).to(at::kFloat), at::randint(100, {4}), at::normal(at::zeros({3})),
                  at::ones({5}).multinomial(3).to(at::kFloat)});
}

TEST(Sessions, EachDrawsAsLibtorchWouldAloneAndLeavesItsGeneratorBe) {
  Session unseeded;
  at::Generator libtorchs = at::detail::getDefaultCPUGenerator();
  libtorchs.set_current_seed(7);
  const at::Tensor expected = within(unseeded, draw_in_many_ways);
  const at::Tensor state = libtorchs.get_state();

  Session first;
  Session second;
  within(first, [] { seed_session(7); });
  within(second, [] { seed_session(8); });
  EXPECT_FALSE(within(second, draw_in_many_ways).equal(expected));
  EXPECT_TRUE(within(first, draw_in_many_ways).equal(expected));
  EXPECT_TRUE(libtorchs.get_state().equal(state));
}

TEST(Sessions, EachHasItsOwnAllowanceAndItsTensorsOutliveIt) {
  install_tensor_allocator();
  at::Tensor kept;
  Session tight;
  const Session::Scope scope(tight);
  const TensorAllowance allowance(1000);
  {
    Session other;
    kept = within(other, [] { return at::ones({10'000}); });
  }
  EXPECT_EQ(tensor_memory().live, 0);
  EXPECT_TRUE(memory_shortfall([] { at::ones({10'000}); }));
  EXPECT_EQ(kept.sum().item<float>(), 10'000);
}

TEST(Sessions, HelpingThreadsLogAndCountForTheirs) {
  Session session;
  std::vector<std::string> heard;
  session.listener = [&](const Event& event) { heard.push_back(event.text); };
  const Ledger outside;
  const Statements inside = within(session, [] {
    const Ledger ledger;
    parallel_parts(4, 4, [](std::size_t part, std::size_t, std::size_t) {
      Account("parts", "rows").use();
      warn("part ", part);
    });
    return ledger.statements("input");
  });
  EXPECT_THAT(heard, ::testing::UnorderedElementsAre("part 0", "part 1", "part 2", "part 3"));
  EXPECT_EQ(inside.at(0).used, 4);
  EXPECT_TRUE(outside.statements("input").empty());
}

TEST(Loaders, SeveralWorkersGiveEachBatchWhateverWasForeseen) {
  struct Numbers : Dataset {
    std::size_t size() const override { return 9; }
    Batch batch(std::span<const ExampleId> ids, const std::optional<Augmentation>& draws) const override {
      return {.texts = {{"id", {cat(ids[0], '/', draws.value_or(Augmentation()).epoch)}}}};
    }
  };
  const Numbers numbers;
  const std::array<ExampleId, 5> ids{0, 1, 2, 3, 4};
  const auto one = [&](std::size_t id) { return std::span<const ExampleId>(ids).subspan(id, 1); };
  Loader loader(numbers, 3);
  loader.prefetch(std::array{one(0), one(1), one(2), one(3)}, {});
  EXPECT_EQ(loader.load(one(0), {}).texts.at("id")[0], "0/0");
  loader.prefetch(std::array{one(1), one(2), one(3)}, {});
  EXPECT_EQ(loader.load(one(2), {}).texts.at("id")[0], "2/0");
  EXPECT_EQ(loader.load(one(3), {.epoch = 1}).texts.at("id")[0], "3/1");
  EXPECT_EQ(loader.load(one(4), {}).texts.at("id")[0], "4/0");
}

using Upgrades = ScratchTest;

TEST_F(Upgrades, AnOlderPluginsCheckpointOpensUnderTodaysNames) {
  const NamedTensors stored{
      {"embedding", at::rand({10, 3})}, {"outer", at::rand({2, 3})}, {"passes", at::ones({})}};
  CheckpointWriter writer(folder() / "old");
  writer.add_streamed(Checkpoint::weights_file,
                      [&](const ByteSink& sink) { write_safetensors(stored, sink); });
  writer.add(Checkpoint::settings_file, "model: {size: 3, gone: true}");
  writer.add("note", "old");
  writer.publish(
      {.model = "toy.old", .family = "toy", .plugin = "toy", .plugin_version = "0", .assets = {"note"}});

  const FamilyEntry family{make_toy_family(), make_toy_family()->spec(), "toy", "1"};
  const Extensions extensions = built_in_extensions();
  Recipe recipe{"toy.old", &family, &extensions};
  const Checkpoint checkpoint(folder() / "old");
  Problems problems;
  resolve_inference(recipe, checkpoint, Use::Inspect, {}, problems);
  problems.raise();
  const Model model(recipe, checkpoint);
  EXPECT_TRUE(model.tensors().at("output").equal(stored.at("outer")));
  EXPECT_EQ(model.assets().at("note"), "old, upgraded");
}

}  // namespace
}  // namespace zoo::testing
