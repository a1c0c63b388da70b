// The learner on the device, with every registered model.

#include <ATen/ATen.h>
#include <ATen/record_function.h>

#include "core/base/console.h"
#include "core/check/conformance.h"
#include "core/model/resolve.h"
#include "core/train/data.h"
#include "core/train/learner.h"
#include "tests/devices/devices.h"
#include "tests/support/scratch.h"

namespace zoo::testing {
namespace {

/// A model in its reduced size, on its demo data.
class DemoRun {
 public:
  DemoRun(const std::string& name, const fs::path& folder, SettingValues values) {
    const Preset& preset = catalogue().preset(name);
    Recipe recipe = catalogue().recipe(preset);
    const Family& family = *recipe.family->family;
    const Demo demo = family.write_demo(folder, 0);
    values["cache-dir"] = folder;
    const QuietConsole quiet;
    Problems problems;
    resolve_training(
        recipe,
        {.presets = {preset_assignments(preset.values, name), demo_assignments(demo),
                     preset_assignments(preset.reduced, "reduced"), preset_assignments(values, "test")}},
        problems);
    problems.raise();
    model = std::make_unique<Model>(recipe, family.prepare(recipe.context(), {demo.train}, nullptr));
    _data = Subset::whole(model->task().load({demo.train}, Purpose::Training), "The demo");
    if (model->task().network().parameters().empty()) return;
    learner = std::make_unique<Learner>(*model, *_data.dataset);
  }

  Update update(std::int64_t step) const {
    const std::size_t size = std::max<std::size_t>(2 * model->task().traits().smallest_piece, 4);
    return {
        .batch = std::span(_data.examples).subspan(step * size, size), .step = step, .learning_rate = 1e-3};
  }

  /// The weights, buffers and optimiser's state.
  NamedTensors snapshot() const {
    NamedTensors tensors = model->tensors();
    tensors.merge(learner->state());
    tensors.erase("loss_scale");
    for (auto& [name, tensor] : tensors) tensor = tensor.detach().cpu().clone();
    return tensors;
  }

 private:
  Subset _data;

 public:
  std::unique_ptr<Model> model;
  std::unique_ptr<Learner> learner;
};

class OnDevice : public ScratchTest {};

TEST_F(OnDevice, NoModelMakesTheHostWaitInAStep) {
  for (const ListedModel& listed : catalogue().listing()) {
    SCOPED_TRACE(listed.name);
    DemoRun run(listed.name, folder(), {{"trainer.ema", "0.9"}, {"optimizer.clip_norm", "1"}});
    if (!run.learner) continue;  // Trees grow on the host, and an ensemble's members are tried by themselves.
    // The first steps set up libraries, and may record a graph.
    for (std::int64_t step = 0; step < (run.model->task().traits().is_replayable ? 5 : 1); ++step) {
      run.learner->learn(run.update(step));
    }
    PendingResult pending;
    EXPECT_EQ(device().waits_in([&] { pending = run.learner->start(run.update(5)); }), 0);
    const StepResult result = pending();
    EXPECT_TRUE(std::isfinite(result.loss.get("loss")));
    EXPECT_TRUE(result.gradient_norm > 0 || result.outcome == StepResult::Outcome::ScaleTooLarge);
  }
}

TEST_F(OnDevice, SequencesAndTablesAreReplayed) {
  if (!device().recorder()) GTEST_SKIP() << "this device has no graphs";
  for (const std::string name :
       {"nmt.transformer_small", "tabular.tabm", "tabular.realmlp", "tabular.tabnet"}) {
    SCOPED_TRACE(name);
    DemoRun run(name, folder(), {});
    // In fp16 the first may overflow, and such a one cannot try a graph.
    for (int round = 0; round < (precision() == at::kHalf ? 16 : 4); ++round) {
      run.learner->learn(run.update(0));
    }
    static std::atomic<int> passes;
    passes = 0;
    const at::CallbackHandle counter = at::addThreadLocalCallback(at::RecordFunctionCallback(
        [](const at::RecordFunction& range) -> std::unique_ptr<at::ObserverContext> {
          passes += range.name() == std::string_view("forward") ? 1 : 0;
          return nullptr;
        }));
    EXPECT_EQ(run.learner->learn(run.update(0)).outcome, StepResult::Outcome::Applied);
    at::removeCallback(counter);
    EXPECT_EQ(passes, 0);
  }
}

TEST_F(OnDevice, WaitsAreCounted) {
  if (compute_device().is_cpu()) GTEST_SKIP() << "the CPU is the host";
  EXPECT_EQ(device().waits_in([] { to_device(at::ones({3})).sum().item<float>(); }), 1);
  EXPECT_THROW(to_device(at::ones({3})).add(at::ones({3})), c10::Error);
}

TEST_F(OnDevice, ADiscardedUpdateChangesNothing) {
  for (const std::string name : {"adamw", "adam", "sgd", "rmsprop"}) {
    SettingValues values{{"optimizer.name", name}, {"trainer.ema", "0.9"}};
    values[name == "adamw" ? "optimizer.weight_decay" : "optimizer.l2"] = "0.1";
    DemoRun run("tabular.tabnet", folder(), values);
    for (std::int64_t step = 0; step < 4; ++step) run.learner->learn(run.update(step));

    run.model->tensors().at("model.tabnet.encoder.initial_bn.weight").detach().fill_(3e38);
    const NamedTensors before = run.snapshot();

    EXPECT_EQ(run.learner->learn(run.update(4)).outcome, StepResult::Outcome::LossNotFinite);

    for (const auto& [key, tensor] : run.snapshot()) {
      EXPECT_TRUE(at::equal(tensor, before.at(key))) << name << ' ' << key;
    }
  }
}

}  // namespace
}  // namespace zoo::testing
