#include "core/train/training.h"

#include "core/model/inputs.h"
#include "core/model/open_model.h"
#include "core/train/trainer.h"

namespace zoo {
namespace {

std::shared_ptr<Model> make_model(const TrainingJob& job, const Inputs& train_inputs) {
  const Recipe& recipe = job.recipe;
  if (job.resumed != nullptr) return std::make_shared<Model>(recipe, *job.resumed);
  const Family& family = *recipe.family->family;
  if (!recipe.settings.has("trainer.init_from")) {
    return std::make_shared<Model>(recipe, family.prepare(recipe.context(), train_inputs, nullptr));
  }

  const Checkpoint parent = open_model(recipe.settings.text("trainer.init_from"), *recipe.extensions);
  const Assets inherited = parent.assets();
  auto model = std::make_shared<Model>(recipe, family.prepare(recipe.context(), train_inputs, &inherited));
  model->inherit_weights(parent);
  return model;
}

}  // namespace

TrainingResult train(const TrainingJob& job) {
  const Settings& settings = job.recipe.settings;
  PipeCopies pipes(job.recipe.context().cache_dir);
  const Inputs train_inputs =
      pipes.replace_pipes(gather_inputs(job.recipe.family->spec, settings, "data.train"));
  const Inputs valid_inputs =
      pipes.replace_pipes(gather_inputs(job.recipe.family->spec, settings, "data.valid"));

  const std::shared_ptr<Model> model = make_model(job, train_inputs);
  std::shared_ptr<const Dataset> train_set = model->task().load(train_inputs, Purpose::Training);
  std::shared_ptr<const Dataset> valid_set =
      valid_inputs.empty() ? nullptr : model->task().load(valid_inputs, Purpose::Evaluation);
  TrainingData data = divide_data(std::move(train_set), std::move(valid_set), settings);
  for (const Inputs* inputs : {&train_inputs, &valid_inputs}) {
    for (const Corpus& corpus : *inputs) {
      for (const auto& [name, file] : corpus) {
        if (fs::is_regular_file(file.path)) data.checksums.push_back(checksum_of(file.path).xxh3);
      }
    }
  }
  return {Trainer(job, *model, data).run(), model};
}

}  // namespace zoo
