#include <algorithm>

#include "core/train/average.h"
#include "core/train/run_folder.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/options.h"
#include "tools/zoo/requests.h"
#include "zoo/text.h"

namespace zoo::cli {
namespace {

/// Oldest first.
std::vector<std::string> checkpoints_of_run(const fs::path& run) {
  std::vector<std::string> folders{run / "last"};
  for (const std::int64_t step : RunFolder::steps_in(run / "checkpoints")) {
    // The untrained start is kept only to resume from.
    if (step > 0) folders.insert(folders.begin(), run / "checkpoints" / RunFolder::step_name(step));
  }
  return folders;
}

fs::path checked_output(const Arguments& arguments) {
  fs::path output = fs::absolute(arguments.value("output").value_or("")).lexically_normal();
  if (!output.has_filename()) output = output.parent_path();
  if ((output.filename() == "best" || output.filename() == "last") &&
      fs::exists(RunFolder::config_in(output.parent_path()))) {
    throw InputError(cat(output.native(), " belongs to its run. Choose another folder."));
  }
  if (!fs::exists(output) || (fs::is_directory(output) && fs::is_empty(output))) return output;
  if (!holds_checkpoint(output)) {
    throw InputError(cat(output.native(), " exists and is not a checkpoint. Choose another folder."));
  }
  if (!arguments.has("overwrite")) {
    throw InputError(cat(output.native(), " exists. Add --overwrite to replace it."));
  }
  return output;
}

}  // namespace

int run_average(const Arguments& arguments, api::Runtime& runtime) {
  arguments.require_words(1, SIZE_MAX);
  if (!arguments.has("output")) throw InputError("-o is missing: name the checkpoint folder to write.");
  const fs::path output = checked_output(arguments);
  start_plain_runtime(arguments, runtime);

  const bool is_one_run = arguments.plain.size() == 1 && fs::exists(fs::path(arguments.plain[0]) / "last");
  const std::vector<std::string> models =
      is_one_run ? checkpoints_of_run(arguments.plain[0]) : arguments.plain;
  if (models.size() < 2) {
    throw InputError(
        "averaging needs two checkpoints or more. A run keeps more with --trainer.keep_last and "
        "--trainer.save_every_steps.");
  }
  std::vector<Checkpoint> checkpoints;
  checkpoints.reserve(models.size());
  for (const std::string& model : models) {
    checkpoints.push_back(api::find_checkpoint(runtime, {model, {arguments.settings}}));
  }
  for (const Checkpoint& checkpoint : checkpoints) {
    if (std::error_code ignored; !fs::equivalent(checkpoint.place(), output, ignored)) continue;
    throw InputError(cat("-o ", output.native(),
                         " would replace one of the checkpoints to average. Choose another folder."));
  }
  average_saved(api::find_model(runtime, {models.back()}, Use::Inspect).recipe, checkpoints, output);

  print(arguments.has("json") ? to_text({{"model", output.native()}, {"averaged", models}}, 2)
                              : cat("Wrote ", output.native(), ", the average of ", join(models), '\n'));
  return 0;
}

}  // namespace zoo::cli
