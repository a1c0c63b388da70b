#include "core/train/training.h"

#include <algorithm>

#include "core/model/members.h"
#include "core/model/open_model.h"
#include "core/model/resolve.h"
#include "core/model/upgrade.h"
#include "core/recipe/inputs.h"
#include "core/settings/value.h"
#include "core/train/folds/cross_validation.h"
#include "core/train/overlap.h"
#include "core/train/trainer.h"
#include "zoo/log.h"
#include "zoo/text.h"
#include "zoo/text_encoder.h"

namespace zoo {
namespace {

/// The leader learns them, and hands them to the other ranks.
Assets prepare_assets(const Recipe& recipe, const Inputs& train_inputs, const Assets* inherited) {
  const auto prepare = [&] {
    return recipe.family->family->prepare(recipe.context(), train_inputs, inherited);
  };
  if (ranks().is_alone()) return prepare();
  return Json::from_cbor(ranks().from_leader([&] {
           std::string bytes;
           Json::to_cbor(prepare(), bytes);
           return bytes;
         }))
      .get<Assets>();
}

/// Ranks that differ in any of this would wait for each other for ever, or train nonsense.
void require_same_job(const TrainingJob& job, const TrainingData& data) {
  std::vector<std::string> facts{
      "-o " + job.folder.path().native(),
      "the model " + job.recipe.name,
      "data with the checksums " + join(data.checksums, " "),
      count_of(std::ssize(data.train.examples), "training example"),
      count_of(std::ssize(data.valid.examples), "validation example"),
      cat("the precision ", precision()),
      job.resumed != nullptr ? cat("a checkpoint of step ", job.resumed->manifest().step) : "a fresh start"};
  for (const Settings::Entry& entry : job.recipe.settings.entries()) {
    if (entry.setting.scope == Scope::Command || entry.setting.type == Setting::Type::Path) continue;
    facts.push_back(cat(entry.setting.key, ' ', spell(entry)));
  }
  const std::vector<std::string> all = ranks().gather(join(facts, "\n"));
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    if (all[rank] == all[0]) continue;
    const std::vector<std::string> first = split(all[0], '\n');
    const std::vector<std::string> other = split(all[rank], '\n');
    const auto [a, b] = std::ranges::mismatch(first, other);
    throw InputError(cat("rank 0 has ", a == first.end() ? "less" : *a, ", and rank ", rank, " has ",
                         b == other.end() ? "less" : *b,
                         ". Give all ranks one command and one file system, or set ZOO_ALONE=1 to let each "
                         "train a model of its own."));
  }
}

std::shared_ptr<Model> make_model(const TrainingJob& job, const Inputs& train_inputs) {
  const Recipe& recipe = job.recipe;
  if (job.resumed != nullptr && recipe.settings.has("trainer.folds")) {
    return std::make_shared<Model>(recipe, upgraded_assets(*recipe.family, *job.resumed));
  }
  if (job.resumed != nullptr && job.resumed->manifest().differs_from) {
    auto model = std::make_shared<Model>(recipe, upgraded_assets(*recipe.family, *job.resumed));
    model->start_lora(*job.resumed);
    return model;
  }
  if (job.resumed != nullptr) return std::make_shared<Model>(recipe, *job.resumed);
  const auto assets = [&](const Assets* inherited) {
    return job.assets != nullptr ? *job.assets : prepare_assets(recipe, train_inputs, inherited);
  };
  const std::optional<std::string> init_from = read_settings<TrainerSettings>(recipe.settings).init_from;
  if (!init_from) return std::make_shared<Model>(recipe, assets(nullptr));

  const Checkpoint parent = open_model(*init_from, *recipe.extensions, recipe.context().cache_dir);
  const Settings& settings = recipe.settings;
  if (parent.is_imported() && settings.entry("trainer.init_from").origin.is_users() &&
      !settings.entry("optimizer.lr").origin.is_users() &&
      !recipe.extensions->pretrained.contains(recipe.name) && !settings.declares(EncoderSettings::key)) {
    warn(recipe.name, " has a recipe for training from scratch, and its optimizer.lr may undo what ",
         parent.name(), " has learnt. Each pretrained name in 'zoo list' has one for fine-tuning.");
  }
  const Assets inherited = upgraded_assets(*recipe.family, parent);
  if (!members_in(inherited).empty()) {
    throw InputError(
        cat("trainer.init_from: ", parent.name(),
            " is an ensemble, which cannot be fine-tuned. One network with trainer.refit true can."));
  }
  auto model = std::make_shared<Model>(recipe, assets(&inherited));
  settings.has("trainer.lora") ? model->start_lora(parent) : model->inherit_weights(parent);
  return model;
}

TrainingResult train_on(const TrainingJob& job, const Inputs& train_inputs, const Inputs& valid_inputs);

/// Gives the model the weights of its family's first stage, unless `trainer.init_from` brought them. Returns
/// that stage's summary if it failed or was stopped.
std::optional<RunSummary> train_first_stage(const TrainingJob& job, const Model& model,
                                            const TrainingData& data, const Inputs& train_inputs) {
  const std::optional<FirstStage> stage = job.recipe.family->family->first_stage(job.recipe.context());
  if (!stage) return std::nullopt;
  const Recipe recipe = resolve_first_stage(job.recipe, *stage);
  if (const auto parent = read_settings<TrainerSettings>(job.recipe.settings).init_from) {
    const Checkpoint start = open_model(*parent, *recipe.extensions, recipe.context().cache_dir);
    if (Model(recipe, model.assets()).shares_weights_with(start)) return std::nullopt;
  }
  const Evaluator checks_the_metrics(model, data.valid, 1);
  if (const auto begun =
          job.folder.is_resumed() ? RunFolder::open_last(job.folder.first_stage()) : std::nullopt) {
    if (upgraded_assets(*recipe.family, *begun) != model.assets()) {
      throw InputError(
          "--resume: the data or its settings have changed since the first stage began. Start a new run.");
    }
    const Model checks_the_architecture(recipe, *begun);
  }
  if (job.folder.is_written()) job.folder.begin(to_yaml(job.recipe.name, job.recipe.settings, false));
  ranks().max({0});  // Nobody looks before the leader has cleared an overwritten run away.
  RunFolder folder = RunFolder::open_inner(job.folder.first_stage(), job.folder.is_written());
  const std::optional<Checkpoint> last = RunFolder::open_last(folder.path());
  inform("First stage: ", stage->name, ", in ", folder.path().native());
  RunSummary summary = train_on({.recipe = recipe,
                                 .folder = folder,
                                 .resumed = last ? &*last : nullptr,
                                 .assets = &model.assets(),
                                 .is_first_stage = true},
                                train_inputs, {})
                           .summary;
  summary.whole_run = job.folder.path();
  if (summary.status != RunSummary::Status::Finished) return summary;
  inform("The first stage ", summary.reason, ", with ", summary.best.scores.text(),
         "\nSecond stage: ", job.recipe.name);
  ranks().max({0});  // Nor reads before it has written.
  model.take_part(Checkpoint(folder.best()));
  return std::nullopt;
}

TrainingResult train_on(const TrainingJob& job, const Inputs& train_inputs, const Inputs& valid_inputs) {
  const Settings& settings = job.recipe.settings;
  const std::shared_ptr<Model> model = make_model(job, train_inputs);
  std::shared_ptr<const Dataset> train_set;
  std::shared_ptr<const Dataset> valid_set;
  Statements statements;
  const auto load = [&](const Inputs& inputs, Purpose purpose, const char* role) {
    const Ledger ledger;
    std::unique_ptr<Dataset> dataset = model->task().load(inputs, purpose);
    std::ranges::move(account_for(inputs, ledger, role, dataset->size(), "examples"),
                      std::back_inserter(statements));
    return dataset;
  };
  // The others then find the examples in the cache.
  ranks().leader_first([&] {
    train_set = load(train_inputs, Purpose::Training, "train");
    if (!valid_inputs.empty()) valid_set = load(valid_inputs, Purpose::Evaluation, "valid");
  });
  if (valid_set) warn_of_overlap(*train_set, *valid_set);
  const auto trainer = read_settings<TrainerSettings>(settings);
  const double holdout = read_settings<DataSettings>(settings, job.recipe.family->spec).holdout;
  const bool has_folds = settings.has("trainer.folds");
  TrainingData data =
      has_folds && !valid_set
          ? TrainingData{.train = Subset::whole(std::move(train_set), "The training data")}
          : divide_data(
                std::move(train_set), std::move(valid_set), holdout, trainer.valid_examples,
                job.resumed != nullptr ? read_progress(*job.resumed).holdout_rule : HoldoutRule::Format2);
  data.checksums = data.hashes["train"] = checksums_of(train_inputs, {});
  data.hashes["valid"] = checksums_of({}, valid_inputs);
  std::ranges::copy(data.hashes["valid"], std::back_inserter(data.checksums));
  data.inputs = std::move(statements);
  if (has_folds) return cross_validate(job, model, data);
  if (!ranks().is_alone()) require_same_job(job, data);
  if (!job.is_first_stage && job.resumed == nullptr) {
    if (std::optional<RunSummary> unfinished = train_first_stage(job, *model, data, train_inputs)) {
      return {*std::move(unfinished), model};
    }
  }
  return {Trainer(job, *model, data).run(), model};
}

}  // namespace

TrainingResult train(const TrainingJob& job) {
  const Settings& settings = job.recipe.settings;
  PipeCopies pipes(job.recipe.context().cache_dir);
  const auto inputs_of = [&](const char* prefix) {
    Inputs inputs = gather_inputs(job.recipe.family->spec, settings, prefix);
    if (const auto pipe = first_pipe(inputs); pipe && !ranks().is_alone()) {
      throw InputError(cat(pipe->name, ": several ranks cannot share a pipe. Write it to a file."));
    }
    return pipes.replace_pipes(std::move(inputs));
  };
  const Inputs train_inputs = inputs_of("data.train");
  const Inputs valid_inputs = inputs_of("data.valid");

  return train_on(job, train_inputs, valid_inputs);
}

}  // namespace zoo
