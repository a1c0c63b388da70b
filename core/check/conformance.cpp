#include "core/check/conformance.h"

#include <c10/util/ScopeExit.h>
#include <algorithm>
#include <cmath>
#include <sstream>

#include "core/base/console.h"
#include "core/base/format.h"
#include "core/io/numbers.h"
#include "core/memory/allocator.h"
#include "core/model/resolve.h"
#include "core/model/upgrade.h"
#include "core/predict/inference.h"
#include "core/predict/pipeline.h"
#include "core/predict/window.h"
#include "core/recipe/inputs.h"
#include "core/runtime/runtime.h"
#include "core/train/evaluator.h"
#include "core/train/learner.h"
#include "core/train/training.h"
#include "zoo/graphs.h"

namespace zoo {
namespace {

constexpr std::int64_t check_steps = 150;
constexpr std::int64_t pause_step = 67;  // A prime, so in the middle of an epoch.
constexpr double tolerance = 1e-3;
constexpr std::size_t most_copies = 4096;

void expect(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

bool is_close(double a, double b) {
  return std::abs(a - b) <= tolerance * std::max({std::abs(a), std::abs(b), 0.1});
}

/// Whether two lines differ only in the rounding of their numbers.
bool is_same_but_for_rounding(const std::string& a, const std::string& b) {
  const auto words = [](std::string line) {
    std::ranges::replace_if(
        line, [](char c) { return std::string_view(",\t:;=[]{}\"").find(c) != std::string_view::npos; }, ' ');
    return split(line, ' ');
  };
  return std::ranges::equal(words(a), words(b), [](const std::string& x, const std::string& y) {
    const std::optional<double> first = parse_plain_number(x);
    const std::optional<double> second = parse_plain_number(y);
    return x == y || (first && second && is_close(*first, *second));
  });
}

void expect_same_predictions(const std::string& a, const std::string& b, const std::string& difference) {
  const std::vector<std::string> first = split(a, '\n');
  const std::vector<std::string> second = split(b, '\n');
  const auto [x, y] = std::ranges::mismatch(first, second, is_same_but_for_rounding);
  if (x == first.end() && y == second.end()) return;
  throw std::runtime_error(cat("line ", x - first.begin() + 1, " of the predictions is ",
                               quote(x == first.end() ? "" : *x), ", but ",
                               quote(y == second.end() ? "" : *y), ' ', difference));
}

/// The most tensor memory that `work` needs.
std::size_t peak_of(const std::function<void()>& work) {
  IdleStates::drop_all();
  reset_tensor_peak();
  if (const std::optional<DeviceMemory> memory = device().memory()) device().limit_memory(memory->limit);
  work();
  return device().memory().value_or(DeviceMemory{.peak = tensor_memory().peak}).peak;
}

/// Runs `work` with tensor memory half-way between the least and the most that it needs.
void squeezed(std::size_t least, std::size_t most, const std::function<void()>& work) {
  IdleStates::drop_all();
  const std::size_t bytes = std::max(least, (least + most) / 2);
  const std::optional<DeviceMemory> memory = device().memory();
  const TensorAllowance allowance(memory ? SIZE_MAX : bytes);
  const auto restore = c10::make_scope_exit([&] {
    if (memory) device().limit_memory(memory->limit);
  });
  device().limit_memory(bytes);
  work();
}

/// A smaller difference would not show.
std::size_t least_squeeze() {
  return device().memory().value_or(DeviceMemory()).least_step;
}

void predict_copies(Predictor& predictor, const Corpus& corpus, std::size_t batch_size, std::size_t copies,
                    ResultWriter& writer) {
  const std::size_t planned = predictor.plan_batches(copies * batch_size);
  std::vector<Item> items;
  const std::unique_ptr<ItemReader> reader = predictor.open(corpus);
  while (std::optional<Item> item = reader->next()) items.push_back(*std::move(item));
  std::vector<Item> all;
  for (std::size_t copy = 0; copy < copies; ++copy) all.insert(all.end(), items.begin(), items.end());
  Splitter splitter("prediction");
  const std::vector<std::any> results = predict_window(predictor, std::move(all), planned, splitter);
  for (const std::any& result : std::span(results).first(items.size())) writer.write(result);
  writer.finish();
}

class Suite {
 public:
  Suite(Recipe recipe, const Preset& preset, const Assignments& flags, const fs::path& folder)
      : _recipe(std::move(recipe)), _folder(folder), _demo(_recipe.family->family->write_demo(folder, 0)) {
    const SettingValues own{{"trainer.max_steps", std::to_string(check_steps)},
                            {"trainer.monitor", "loss"},
                            {"trainer.patience", "none"},
                            {"trainer.average", "none"}};
    Problems problems;
    resolve_training(
        _recipe,
        {.presets = {preset_assignments(preset.values, preset.name), demo_assignments(_demo),
                     preset_assignments(preset.reduced, "reduced"), preset_assignments(own, "zoo check")},
         .users = {flags}},
        problems);
    problems.raise();
  }

  std::string loss_falls() {
    const TrainingResult result = train_in("whole", RunFolder::Mode::Create);
    _model = result.model;
    _model->freeze();
    const double before = result.summary.progress.start.scores.get("loss");
    // The lowest, since under batch norm the last one is up to chance, and so to a machine's rounding.
    const double after = result.summary.progress.best.scores.get("loss");
    const std::string change =
        cat("from ", format_number(before), " to ", format_number(after), " in ", check_steps, " steps");
    expect(after < before - (0.1 * std::abs(before)), "the validation loss only went " + change);
    return change;
  }

  std::string saving_keeps_predictions() const {
    const Model loaded(_recipe, finished_assets(*_recipe.family, saved("whole")));
    loaded.load_weights(saved("whole"));
    loaded.freeze();
    const std::string predictions = predictions_of(trained(), usual_batch());
    expect_same_predictions(predictions, predictions_of(loaded, usual_batch()),
                            "after saving and loading. Is all state a registered parameter or buffer?");
    return count_of(std::ranges::count(predictions, '\n'), "line") + " compared";
  }

  std::string resume_is_exact() const {
    trained();
    train_in("resumed", RunFolder::Mode::Create, pause_step);
    train_in("resumed", RunFolder::Mode::Resume);
    const auto checksum = [&](const char* run) {
      return saved(run).manifest().files.at(Checkpoint::weights_file).xxh3;
    };
    expect(checksum("whole") == checksum("resumed"),
           cat("a run resumed at step ", pause_step, " ends with other weights. Does all chance come from ",
               "libtorch or the Augmentation, and is all state saved?"));
    return cat("the same weights, bit for bit, after a stop at step ", pause_step);
  }

  std::string batch_size_does_not_matter() const {
    const Subset valid = Subset::whole(trained().task().load({_demo.valid}, Purpose::Evaluation), "The demo");
    const auto loss_with = [&](std::size_t size) {
      return Evaluator(trained(), valid, size).evaluate().value_or(Scores()).get("loss");
    };
    const std::string alone = predictions_of(trained(), 1);
    const double loss_alone = loss_with(1);
    for (const std::size_t size : {std::size_t{7}, usual_batch()}) {
      expect_same_predictions(alone, predictions_of(trained(), size),
                              cat("in batches of ", size, ". Does padding leak?"));
      const double loss = loss_with(size);
      expect(is_close(loss_alone, loss) || loss_couples_batch(valid),
             cat("the loss is ", format_number(loss_alone), " one by one, but ", format_number(loss),
                 " in batches of ", size, ". Does padding leak?"));
    }
    return cat("batches of 1, 7 and ", usual_batch());
  }

  std::string tight_budget_is_survived() const {
    const Model model(_recipe, saved("whole"));
    const bool has_batches = !has_folds() && !model.task().traits().grows;
    const std::string outcome = has_batches
                                    ? squeeze_training(model)
                                    : "training was NOT tried, since it is not by one network's batches";
    model.freeze();
    std::string whole;
    std::string split;
    const std::size_t least_to_predict = peak_of([&] { predictions_of(model, 1); });
    std::size_t most_to_predict = peak_of([&] { whole = predictions_of(model, usual_batch()); });
    std::size_t copies = 1;
    for (std::size_t before = least_to_predict; most_to_predict < least_to_predict + least_squeeze();) {
      if (most_to_predict <= before || copies == most_copies) {
        return outcome + "; prediction was NOT tried, since its batches need hardly more than one item";
      }
      copies *= 4;
      before = std::exchange(most_to_predict,
                             peak_of([&] { whole = predictions_of(model, usual_batch(), copies); }));
    }
    squeezed(least_to_predict, most_to_predict,
             [&] { split = predictions_of(model, usual_batch(), copies); });
    expect_same_predictions(whole, split, "when memory is short");
    return cat(outcome, ", and predictions were the same in ",
               format_bytes(static_cast<double>(least_to_predict + most_to_predict) / 2));
  }

 private:
  bool has_folds() const { return _recipe.settings.has("trainer.folds"); }
  Checkpoint saved(const char* run) const {
    return Checkpoint(_folder / run / (has_folds() ? "best" : "last"));
  }

  std::string squeeze_training(const Model& model) const {
    const Subset data = Subset::whole(model.task().load({_demo.train}, Purpose::Training), "The demo");
    const std::size_t granule = model.task().traits().smallest_piece;
    std::vector<ExampleId> batch(
        data.examples.begin(),
        data.examples.begin() + static_cast<std::ptrdiff_t>(
                                    std::min(std::max<std::size_t>(8 * granule, 64), data.examples.size())));
    std::ranges::sort(batch, std::greater(), [&](ExampleId example) { return data.dataset->cost(example); });

    Learner learner(model, *data.dataset);
    const auto learn = [&](std::span<const ExampleId> examples) {
      expect(learner.learn({.batch = examples}).outcome == StepResult::Outcome::Applied,
             "an update was discarded");
    };
    const std::size_t least =
        peak_of([&] { learn(std::span(batch).first(std::min(granule, batch.size()))); });
    std::size_t most = peak_of([&] { learn(batch); });
    while (most > least && most < least + least_squeeze()) {
      const std::vector<ExampleId> half = batch;
      batch.insert(batch.end(), half.begin(), half.end());
      most = peak_of([&] { learn(batch); });
    }
    expect(most > least,
           "a batch needs no more tensor memory than its smallest piece, so it cannot be tested");
    squeezed(least, most, [&] { learn(batch); });
    expect(learner.splitter()->limit() != Splitter::unlimited, "the batch was not split");
    return cat("a training batch that needs ", format_bytes(static_cast<double>(most)), " was split to fit ",
               format_bytes(static_cast<double>(least + most) / 2));
  }

  TrainingResult train_in(const char* name, RunFolder::Mode mode,
                          std::optional<std::int64_t> pause_at = {}) const {
    RunFolder folder(_folder / name, mode);
    const auto last = mode == RunFolder::Mode::Resume ? RunFolder::open_last(folder.path()) : std::nullopt;
    TrainingResult result = train(
        {.recipe = _recipe, .folder = folder, .resumed = last ? &*last : nullptr, .pause_at = pause_at});
    expect(result.summary.status != RunSummary::Status::Failed && result.summary.signal == 0,
           result.summary.reason);
    return result;
  }

  const Model& trained() const {
    expect(_model != nullptr, "not tried, since training failed");
    return *_model;
  }

  std::size_t usual_batch() const { return _recipe.family->spec.batch_size; }

  bool loss_couples_batch(const Subset& data) const {
    const Batch batch = device().place(data.dataset->batch(std::span(data.examples).first(1), std::nullopt));
    return std::ranges::any_of(trained().task().forward(batch).loss, &LossTerm::couples_batch);
  }

  /// With `copies`, a batch has so many times the items, and only the first copy's results are written.
  std::string predictions_of(const Model& model, std::size_t batch_size, std::size_t copies = 1) const {
    if (!model.task().traits().predicts) {
      const Subset valid = Subset::whole(model.task().load({_demo.valid}, Purpose::Evaluation), "The demo");
      return Evaluator(model, valid, batch_size).evaluate().value_or(Scores()).text() + '\n';
    }
    Corpus unlabelled = _demo.valid;
    for (const InputSpec& input : _recipe.family->spec.inputs) {
      if (is_label(input)) unlabelled.erase(input.name);
    }
    std::ostringstream out;
    const Inference inference(model);
    if (copies > 1) {
      predict_copies(inference.predictor(), unlabelled, batch_size, copies, *inference.writer(out));
      return std::move(out).str();
    }
    const Predicted predicted =
        Pipeline(model, inference.predictor(), batch_size, *inference.writer(out)).run(Inputs{unlabelled});
    if (predicted.shortfall) throw PartialResult(*predicted.shortfall);
    expect(predicted.items > 0, "the demo data gives no predictions");
    return std::move(out).str();
  }

  Recipe _recipe;
  fs::path _folder;
  Demo _demo;
  std::shared_ptr<Model> _model;
};

}  // namespace

Assignments demo_assignments(const Demo& demo) {
  SettingValues values = demo.values;
  for (const auto& [name, file] : demo.train) values["data.train." + name] = file.path;
  for (const auto& [name, file] : demo.valid) values["data.valid." + name] = file.path;
  return preset_assignments(values, "--demo");
}

void check_conformance(const Recipe& recipe, const Preset& preset, const Assignments& flags,
                       const std::function<void(const CheckResult&)>& report) {
  make_deterministic();
  const TemporaryFolder folder(recipe.context().cache_dir);
  Suite suite(recipe, preset, flags, folder.path());
  const auto run = [&](const char* name, auto check) {
    if (Session::current().is_cancelled()) return;
    CheckResult result{.name = name};
    try {
      const QuietConsole quiet;
      result.detail = (suite.*check)();
      result.passed = true;
    } catch (const std::exception& error) {
      result.detail = message_of(error);
    }
    report(result);
  };
  run("the loss falls", &Suite::loss_falls);
  run("saving keeps predictions", &Suite::saving_keeps_predictions);
  run("resume is exact", &Suite::resume_is_exact);
  run("batch size does not matter", &Suite::batch_size_does_not_matter);
  run("a tight budget is survived", &Suite::tight_budget_is_survived);
}

}  // namespace zoo
