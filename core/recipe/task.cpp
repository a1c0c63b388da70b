// Task's default behaviour. The other interfaces' is in interfaces.cpp, which does without libtorch.

#include "zoo/task.h"

#include <ATen/ATen.h>

#include "zoo/backbone.h"
#include "zoo/error.h"
#include "zoo/family.h"
#include "zoo/reviewer.h"
#include "zoo/text.h"

namespace zoo {

Grower::~Grower() = default;

Reviewer::~Reviewer() = default;
Task::~Task() = default;

std::unique_ptr<Grower> Task::grower(const Dataset& /*dataset*/, std::span<const ExampleId> /*examples*/) {
  throw std::logic_error("a task that sets TaskTraits::grows must override Task::grower.");
}

NamedTexts Task::generate(const Batch& /*batch*/) {
  return {};
}

void Task::calibrate(const std::vector<double>& /*values*/) {}

std::vector<View> Task::views(const Batch& /*batch*/) {
  return {};
}

std::vector<Plot> Task::plots(const Batch& /*batch*/) {
  return {};
}

Assets Task::finish(const std::function<const HeldOut&()>& /*held_out*/) const {
  return {};
}

void Task::write_held_out(const HeldOut& held_out, std::ostream& out) const {
  records::Schema fields{{"example"}, {"fold", records::Type::Integer}};
  std::vector<at::Tensor> numbers;
  for (const auto& [name, output] : held_out.outputs) {
    const std::int64_t width =
        numbers.emplace_back(output.reshape({output.size(0), -1}).to(at::kDouble)).size(1);
    for (std::int64_t column = 0; column < width; ++column) {
      fields.push_back({width == 1 ? name : cat(name, '_', column), records::Type::Real});
    }
  }
  for (const auto& [name, texts] : held_out.texts) fields.push_back({name});

  const std::unique_ptr<records::Sink> sink = records::open_sink(out, ".csv", std::move(fields));
  for (std::int64_t row = 0; row < std::ssize(held_out.examples); ++row) {
    records::Row cells{held_out.dataset->locate(held_out.examples[row]), held_out.folds[row]};
    for (const at::Tensor& output : numbers) {
      const auto values = output.accessor<double, 2>()[row];
      for (std::int64_t column = 0; column < values.size(0); ++column) cells.emplace_back(values[column]);
    }
    for (const auto& [name, texts] : held_out.texts) cells.emplace_back(texts[row]);
    sink->add(cells);
  }
  sink->finish();
}

NamedTexts Task::baseline_texts(const Batch& /*batch*/) const {
  return {};
}

NamedTensors Task::baseline(const Batch& /*batch*/) const {
  return {};
}

void Task::freeze() {}

std::unique_ptr<Predictor> Task::predictor_for(const CallOptions& call) {
  if (call.has_own_settings) throw InputError("this model's settings cannot change from call to call.");
  return predictor();
}

std::unique_ptr<Task> Task::ensemble(const std::vector<Task*>& /*others*/) {
  throw InputError(
      "--ensemble: this model's family has none. 'zoo average' joins the checkpoints of one run.");
}

std::unique_ptr<Dataset> Task::load_predictions(const Inputs& /*inputs*/, const InputFile& /*file*/) {
  throw InputError("--predictions: this model's family scores only its own.");
}

void Task::export_model(const std::filesystem::path& output) {
  throw InputError(cat("-o: this model's family cannot write a model as ", quote(output.filename().native()),
                       ". 'zoo pack' makes one file of any model."));
}

Backbone::~Backbone() = default;

void Backbone::freeze() {}

}  // namespace zoo
