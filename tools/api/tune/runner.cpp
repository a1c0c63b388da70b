#include "tools/api/tune/runner.h"

#include "core/base/console.h"
#include "core/base/format.h"
#include "core/model/members.h"
#include "core/model/model.h"
#include "core/model/resolve.h"
#include "core/settings/value.h"
#include "core/train/training.h"
#include "registry/offer.h"
#include "tools/api/workload.h"

namespace zoo::tune {
namespace {

class Runner {
 public:
  Runner(api::Runtime& runtime, fs::path folder, Assignments flags)
      : _runtime(runtime), _folder(std::move(folder)), _flags(std::move(flags)) {}

  bool run(Search& search) {
    while (const std::optional<Search::Stint> stint = search.next()) {
      Trial& trial = *stint->trial;
      if (trial.is_finished) {  // It stopped early by itself.
        trial.rounds.push_back(trial.rounds.back());
        continue;
      }
      const bool is_last = stint->round + 1 == search.rounds;
      const RunSummary summary =
          train_trial(trial, is_last ? std::nullopt : std::optional(search.share_after(stint->round)));
      if (Session::current().is_cancelled()) return false;
      trial.steps = summary.progress.step;
      trial.seconds = summary.progress.seconds;
      trial.is_finished = summary.status == RunSummary::Status::Finished;
      const std::string title =
          cat("Round ", stint->round + 1, " of ", search.rounds, ", ", trial.name, ": ");
      if (search.monitor.name.empty()) search.monitor = summary.monitor;
      if (summary.status == RunSummary::Status::Failed) {
        trial.failure = summary.reason;
        inform(title, "failed: ", summary.reason);
      } else {
        trial.rounds.push_back(summary.best.scores);
        inform(title, search.monitor.name, ' ', format_number(summary.best.scores.get(search.monitor.name)),
               " after ", count_of(trial.steps, "step"));
      }
      // Until a trial has worked, the data may be at fault. Then nothing is marked, and --resume tries them
      // all again.
      if (std::ranges::any_of(search.trials, [](const Trial& one) { return !one.rounds.empty(); })) {
        search.save(_folder);
      } else if (summary.is_users_mistake &&
                 std::ranges::count(search.trials, summary.reason, &Trial::failure) ==
                     std::min<std::int64_t>(std::ssize(search.trials), 3)) {
        throw InputError(summary.reason);
      }
    }
    search.save(_folder);
    return true;
  }

 private:
  RunSummary train_trial(const Trial& trial, std::optional<double> review_at) {
    Session::current().clock.restart();
    const fs::path path = _folder / trial.name;
    RunFolder run = RunFolder::open_inner(path);
    const std::optional<Checkpoint> last = RunFolder::open_last(path);
    const Recipe recipe = recipe_of(trial);
    _runtime.start(recipe.settings, api::workload_of(recipe));

    // What the first trial says of the data holds for all, and each has a log of its own.
    std::optional<QuietConsole> quiet;
    if (!_assets.empty()) quiet.emplace();
    const std::string key = what_assets_depend_on(recipe.settings);
    try {
      const TrainingResult result = train({.recipe = recipe,
                                           .folder = run,
                                           .resumed = last ? &*last : nullptr,
                                           .review_at = review_at,
                                           .assets = _assets.contains(key) ? &_assets[key] : nullptr});
      _assets.try_emplace(key, assets_of_members(result.model->assets()));
      return result.summary;
    } catch (const InputError& error) {
      return {.status = RunSummary::Status::Failed, .reason = error.what(), .is_users_mistake = true};
    }
  }

  Recipe recipe_of(const Trial& trial) const {
    Problems problems;
    Assignments config = read_assignments(trial.config_in(_folder), Origin::Kind::Saved, problems);
    problems.raise();
    const std::optional<Assignment> name = take_model_name(config);
    const std::string model = name ? name->values[0] : "";
    Recipe recipe = _runtime.catalogue().recipe(model, family_of(model));
    resolve_training(recipe, {.users = {config, _flags}}, problems);
    problems.raise();
    return recipe;
  }

  static std::string what_assets_depend_on(const Settings& settings) {
    std::string key;
    for (const Settings::Entry& entry : settings.entries()) {
      const std::string& name = entry.setting.key;
      const bool picks_parts =
          entry.setting.scope == Scope::Architecture &&
          (entry.setting.type == Setting::Type::Boolean || entry.setting.type == Setting::Type::Choice);
      if (entry.setting.scope == Scope::Assets || picks_parts || entry.setting.role != Setting::Role::Other ||
          name == "trainer.loss" || name == "trainer.init_from") {
        key += spell(entry) + '\n';
      }
    }
    return key;
  }

  api::Runtime& _runtime;
  fs::path _folder;
  Assignments _flags;

  std::map<std::string, Assets> _assets;
};

}  // namespace

bool run_search(Search& search, api::Runtime& runtime, const fs::path& folder,
                const Assignments& runtime_flags) {
  return Runner(runtime, folder, runtime_flags).run(search);
}

}  // namespace zoo::tune
