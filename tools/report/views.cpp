#include "tools/report/views.h"

#include <ATen/ATen.h>

#include "core/device/device.h"
#include "core/model/model.h"
#include "core/recipe/inputs.h"
#include "core/settings/builder.h"
#include "core/train/stored_data.h"
#include "tools/api/models.h"
#include "zoo/memory.h"
#include "zoo/random.h"
#include "zoo/text.h"

namespace zoo::report {
namespace {

constexpr std::size_t counted_examples = 2000;
constexpr std::size_t viewed_examples = 64;
constexpr std::size_t written_examples = 8;
constexpr std::size_t most_classes = 30;

Batch first_examples(const Subset& data, std::size_t count) {
  return device().place(data.dataset->batch(
      std::span(data.examples).first(std::min(count, data.examples.size())), std::nullopt));
}

View confusion_matrix(Task& task, const Subset& data) {
  const std::vector<std::string> classes = task.traits().classes;
  const std::int64_t size = std::ssize(classes);
  const std::size_t examples = std::min(counted_examples, data.examples.size());
  const at::Tensor counts = at::zeros({(size + 1) * size}, at::kLong);
  run_in_pieces(examples, viewed_examples, [&](std::size_t begin, std::size_t end) {
    const NamedTensors outputs =
        task.forward(device().place(data.dataset->batch(std::span(data.examples).subspan(begin, end - begin),
                                                        std::nullopt)))
            .outputs;
    counts.add_(
        ((outputs.at("label").to(at::kLong).clamp_max(size) * size) + outputs.at("probabilities").argmax(1))
            .cpu()
            .bincount({}, counts.size(0)));
  });
  View view{cat("Confusion matrix of ", count_of(static_cast<std::int64_t>(examples), "validation example")),
            {"true \\ predicted"}};
  view.header.insert(view.header.end(), classes.begin(), classes.end());
  for (std::int64_t truth = 0; truth <= size; ++truth) {
    const at::Tensor row = counts.narrow(0, truth * size, size);
    if (truth == size && !row.any().item<bool>()) break;
    auto& cells =
        view.rows.emplace_back(1, View::Cell{truth < size ? classes[truth] : "(unknown to the model)"});
    for (const std::int64_t count : std::span(row.const_data_ptr<std::int64_t>(), size)) {
      cells.push_back(
          {with_commas(count), static_cast<double>(count) / std::max(row.sum().item<double>(), 1.0)});
    }
  }
  return view;
}

View sample_texts(Task& task, const Subset& data) {
  const NamedTexts texts = task.generate(first_examples(data, written_examples));
  View view{"Some validation examples", task.traits().texts};
  for (const std::string& name : view.header) {
    view.rows.resize(texts.at(name).size());
    for (std::size_t i = 0; i < view.rows.size(); ++i) view.rows[i].push_back({texts.at(name)[i]});
  }
  return view;
}

}  // namespace

std::vector<View> views_of(const fs::path& folder, const api::Runtime& runtime,
                           const Assignments& runtime_flags, bool shows_examples) {
  const Model model =
      Model::for_inference(api::find_model(runtime, {fs::path(".") / folder, {runtime_flags}}, Use::Inspect));
  const Progress progress = read_progress(Checkpoint(folder / "last"));
  const Subset data = stored_validation_data(model, &progress);
  const at::NoGradGuard no_gradients;
  const PrecisionScope precision_scope;
  Task& task = model.task();

  std::vector<View> views;
  if (const std::size_t classes = task.traits().classes.size(); classes > 0 && classes <= most_classes) {
    views.push_back(confusion_matrix(task, data));
  }
  if (!shows_examples) return views;
  if (!task.traits().texts.empty()) views.push_back(sample_texts(task, data));
  std::ranges::move(task.views(first_examples(data, viewed_examples)), std::back_inserter(views));
  return views;
}

}  // namespace zoo::report
