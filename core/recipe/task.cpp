// Task's default behaviour. The other interfaces' is in interfaces.cpp, which does without libtorch.

#include "zoo/task.h"

#include "zoo/error.h"

namespace zoo {

Task::~Task() = default;

NamedTexts Task::generate(const Batch& /*batch*/) {
  return {};
}

void Task::calibrate(const std::vector<double>& /*values*/) {}

std::vector<View> Task::views(const Batch& /*batch*/) {
  return {};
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

}  // namespace zoo
