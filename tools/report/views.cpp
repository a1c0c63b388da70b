#include "tools/report/views.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "core/device/device.h"
#include "core/model/model.h"
#include "core/recipe/inputs.h"
#include "core/train/stored_data.h"
#include "tools/api/models.h"
#include "tools/report/diagnostics.h"
#include "tools/report/outcomes.h"
#include "zoo/text.h"

namespace zoo::report {
namespace {

constexpr std::size_t viewed_examples = 64;
constexpr std::size_t written_examples = 8;
constexpr std::size_t plotted_examples = 1000;
constexpr std::size_t plotted_numbers = 2'000'000;

void add_predictions(Run& run, const Sample& sample, const TaskTraits& traits, std::string_view noun,
                     bool shows_examples) {
  std::string note = count_of(static_cast<std::int64_t>(sample.available), noun);
  if (sample.examples < sample.available) {
    note = cat(with_commas(static_cast<std::int64_t>(sample.examples)), " of ", note, ", drawn at random");
  }
  if (sample.targets.size() < traits.parts.size()) {
    note +=
        cat(", for the first ", sample.targets.size(), " of ", count_of(std::ssize(traits.parts), "target"));
  }
  for (const Outcomes& outcomes : sample.targets) {
    Section section{cat("Predictions of ", run.name, outcomes.part.empty() ? "" : " for ", outcomes.part),
                    cat("On ", note, '.')};
    add_diagnostics(section, outcomes, noun, shows_examples);
    run.sections.push_back(std::move(section));
  }
}

/// Plots of one quantity get one scale, so that they can be compared.
std::vector<Chart> charts_of(const std::vector<Plot>& plots) {
  std::map<std::string, Range> scales;
  for (const Plot& plot : plots) {
    for (const Plot::Series& series : plot.series) {
      for (const double y : series.y) {
        if (std::abs(y) < 1e100 && !plot.y_label.empty()) scales[plot.y_label].add(y);
      }
    }
  }
  std::vector<Chart> charts;
  charts.reserve(plots.size());
  for (const Plot& plot : plots) charts.push_back({.plot = plot, .y = scales[plot.y_label]});
  return charts;
}

View sample_texts(Task& task, const Subset& data, const char* kind) {
  const NamedTexts texts = task.generate(first_examples(data, written_examples));
  View view{cat("Some ", kind, " examples"), task.traits().texts};
  for (const std::string& name : view.header) {
    view.rows.resize(texts.at(name).size());
    for (std::size_t i = 0; i < view.rows.size(); ++i) view.rows[i].push_back({texts.at(name)[i]});
  }
  return view;
}

}  // namespace

void add_sections(Run& run, const fs::path& folder, const api::Runtime& runtime,
                  const Assignments& runtime_flags, bool shows_examples) {
  const Model model =
      Model::for_inference(api::find_model(runtime, {fs::path(".") / folder, {runtime_flags}}, Use::Inspect));
  Task& task = model.task();
  const TaskTraits traits = task.traits();
  // Such a model has seen all its data, and would look better on it than it is.
  const bool has_seen_all =
      run.has_folds && gather_inputs(model.recipe().family->spec, model.settings(), "data.valid").empty();
  if (has_seen_all) {
    add_predictions(run, read_sample(folder / "out_of_fold.safetensors", traits), traits,
                    "out-of-fold prediction", shows_examples);
  }
  const Progress progress = read_progress(Checkpoint(folder / "last"));
  const Subset data =
      has_seen_all ? stored_training_data(model, progress) : stored_validation_data(model, &progress);
  const char* kind = has_seen_all ? "training" : "validation";
  const at::NoGradGuard no_gradients;
  const PrecisionScope precision_scope;
  if (!has_seen_all) {
    add_predictions(run, predict_sample(task, data), traits, "validation example", shows_examples);
  }

  const std::size_t plotted =
      std::clamp<std::size_t>(examples_within(data, plotted_numbers), 16, plotted_examples);
  if (const std::vector<Plot> plots = task.plots(first_examples(data, plotted)); !plots.empty()) {
    run.sections.push_back(
        {cat("What ", run.name, " has learnt"), cat("On some ", kind, " examples."), charts_of(plots)});
  }
  if (!shows_examples) return;
  Section examples{"Examples of " + run.name};
  if (!traits.texts.empty()) examples.views.push_back(sample_texts(task, data, kind));
  std::ranges::move(task.views(first_examples(data, viewed_examples)), std::back_inserter(examples.views));
  run.sections.push_back(std::move(examples));
}

}  // namespace zoo::report
