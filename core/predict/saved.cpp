#include "core/base/clock.h"
#include "core/base/format.h"
#include "core/io/atomic.h"
#include "core/model/inputs.h"
#include "core/predict/inference.h"
#include "core/runtime/runtime.h"
#include "core/train/evaluator.h"
#include "zoo/log.h"

namespace zoo {
namespace {

std::size_t batch_size_of(const Recipe& recipe) {
  return recipe.settings.optional_integer("batch-size").value_or(recipe.family->spec.batch_size);
}

}  // namespace

EvaluationResult evaluate_saved(const Recipe& recipe, const Checkpoint& checkpoint) {
  const Model model(recipe, checkpoint);
  PipeCopies pipes(recipe.context().cache_dir);
  const Inputs inputs = pipes.replace_pipes(gather_inputs(recipe.family->spec, recipe.settings, "input"));
  const Subset data = Subset::whole(model.task().load(inputs, Purpose::Evaluation), "The input");
  Evaluator evaluator(model, data, batch_size_of(recipe));
  const Scores scores = evaluator.evaluate().value_or(Scores());
  inform("Scored ", count_of(std::ssize(data.examples), "example"), " on ", describe_runtime());
  return {data.examples.size(), scores, evaluator.signatures()};
}

void predict_saved(const Recipe& recipe, const Checkpoint& checkpoint, const fs::path& output,
                   const std::string& extension) {
  const Inputs inputs = gather_inputs(recipe.family->spec, recipe.settings, "input");
  for (const Corpus& corpus : inputs) {
    for (const auto& [name, file] : corpus) {
      if (std::error_code ignored;
          !fs::is_regular_file(output, ignored) || !fs::equivalent(file.path, output, ignored)) {
        continue;
      }
      throw InputError(cat("-o ", output.native(), " would replace the input. Choose another name."));
    }
  }
  AtomicFile file(output);
  const Model model(recipe, checkpoint);
  const Stopwatch watch;
  const std::int64_t count = predict(model, inputs, batch_size_of(recipe), file.stream(), extension);
  file.commit();
  inform("Made ", count_of(count, "prediction"), " in ", format_duration(watch.seconds()), " on ",
         describe_runtime());
}

void average_saved(const Recipe& recipe, const std::vector<Checkpoint>& checkpoints, const fs::path& output) {
  const Model model(recipe, checkpoints.back());
  model.load_average(checkpoints);
  CheckpointWriter writer(output);
  Manifest manifest = model.save(writer);
  manifest.parents.clear();
  for (const Checkpoint& checkpoint : checkpoints) {
    manifest.parents.push_back(fs::absolute(checkpoint.folder()));
    manifest.step = std::max(manifest.step, checkpoint.manifest().step);
  }
  writer.publish(std::move(manifest));
}

}  // namespace zoo
