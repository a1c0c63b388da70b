#include "core/train/average.h"

#include "core/base/format.h"
#include "core/checkpoint/safetensors.h"
#include "core/model/lora.h"
#include "core/train/evaluator.h"
#include "core/train/run_folder.h"
#include "core/train/stored_data.h"
#include "zoo/log.h"

namespace zoo {
namespace {

/// Weights that were drawn apart have none, and those with a common past have far more.
constexpr double least_correlation = 0.3;
constexpr std::size_t compared_examples = 1000;
constexpr double tolerated_loss = 0.1;  // As a share of the worst checkpoint's.
constexpr const char* alternative =
    " Average checkpoints of one run, or fine-tunes of one model; for tables, --ensemble joins any models.";

/// Empty if it lies in none.
fs::path run_of(const Checkpoint& checkpoint) {
  if (!checkpoint.is_folder()) return {};
  const fs::path parent = fs::canonical(checkpoint.place()).parent_path();
  const bool is_nested = parent.filename() == "checkpoints" || parent.filename() == "to_average";
  const fs::path run = is_nested ? parent.parent_path() : parent;
  return fs::exists(RunFolder::config_in(run)) && holds_checkpoint(run / "last") ? run : fs::path();
}

/// The mean over the matrices, each by its size.
double weight_correlation(const Model& model, const Checkpoint& one, const Checkpoint& other) {
  const SafetensorsFile first = whole_weights(model.recipe(), one);
  const SafetensorsFile second = whole_weights(model.recipe(), other);
  const auto centred = [](const at::Tensor& weight) { return weight.flatten() - weight.mean(); };
  double sum = 0;
  double size = 0;
  for (const auto& parameter : model.task().network().named_parameters()) {
    if (parameter.value().dim() < 2) continue;
    const at::Tensor a = centred(first.read(parameter.key()));
    const at::Tensor b = centred(second.read(parameter.key()));
    const auto correlation = (a.dot(b) / (a.norm() * b.norm())).item<double>();
    if (std::isnan(correlation)) continue;
    sum += correlation * static_cast<double>(a.numel());
    size += static_cast<double>(a.numel());
  }
  return size > 0 ? sum / size : 1;
}

void require_common_start(const Model& model, const std::vector<Checkpoint>& checkpoints) {
  for (const Checkpoint& checkpoint : std::span(checkpoints).first(checkpoints.size() - 1)) {
    const double correlation = weight_correlation(model, checkpoint, checkpoints.back());
    if (correlation >= least_correlation) continue;
    throw InputError(
        cat("the weights of ", checkpoint.place().native(), " and ", checkpoints.back().place().native(),
            " are unrelated (a correlation of ", format_number(correlation),
            "), as those from different seeds are, so their mean would be no model.", alternative));
  }
}

/// Runs from one start may still drift apart. It leaves the mean in the model.
void require_sound_mean(const Model& model, const std::vector<Checkpoint>& checkpoints) {
  Subset data;
  try {
    data = stored_validation_data(model, nullptr);
  } catch (const InputError& error) {
    inform("The mean is not scored, since the validation data cannot be read: ", error.what());
    return;
  }
  data.examples.resize(std::min(data.examples.size(), compared_examples));
  Evaluator evaluator(model, data, model.recipe().family->spec.batch_size);
  const double mean = evaluator.loss();
  double worst = -INFINITY;
  for (const Checkpoint& checkpoint : checkpoints) {
    model.load_weights(checkpoint);
    worst = std::max(worst, evaluator.loss());
  }
  const std::string found = cat("validation loss is ", format_number(mean), ", and the worst checkpoint's ",
                                format_number(worst), '.');
  if (std::isnan(mean) || mean > worst + (tolerated_loss * std::abs(worst))) {
    throw InputError(cat("these runs have drifted too far apart: their mean's ", found, alternative));
  }
  inform("The mean's ", found);
  model.load_average(checkpoints);
}

}  // namespace

void average_saved(const Recipe& recipe, const std::vector<Checkpoint>& checkpoints, const fs::path& output) {
  const Model model(recipe, checkpoints.back());
  model.load_average(checkpoints);
  const fs::path run = run_of(checkpoints.back());
  if (run.empty() ||
      !std::ranges::all_of(checkpoints, [&](const Checkpoint& one) { return run_of(one) == run; })) {
    require_common_start(model, checkpoints);
    require_sound_mean(model, checkpoints);
  }

  CheckpointWriter writer(output);
  Manifest manifest = model.save(writer);
  manifest.parents.clear();
  manifest.inputs = checkpoints.back().manifest().inputs;
  manifest.data = checkpoints.back().manifest().data;
  for (const Checkpoint& checkpoint : checkpoints) {
    manifest.parents.push_back(checkpoint.is_folder() ? fs::absolute(checkpoint.place())
                                                      : checkpoint.place());
    manifest.step = std::max(manifest.step, checkpoint.manifest().step);
  }
  writer.publish(std::move(manifest));
}

}  // namespace zoo
