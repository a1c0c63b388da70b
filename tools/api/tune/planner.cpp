#include "tools/api/tune/planner.h"

#include <set>

#include "core/model/resolve.h"
#include "core/recipe/inputs.h"
#include "core/settings/builder.h"
#include "core/settings/declarations.h"
#include "tools/api/training_choice.h"
#include "tools/api/tune/space.h"
#include "zoo/atomic_file.h"
#include "zoo/log.h"
#include "zoo/text.h"

namespace zoo::tune {
namespace {

/// Of `trainer.max_time`, the share that trials may plan with. The rest is for starting and pausing them.
constexpr double plannable_time = 0.85;

class Planner {
 public:
  Planner(const api::TrainRequest& request, const Catalogue& catalogue)
      : _asked(request), _problems(request.problems), _choice(request, catalogue, _problems) {
    _problems.attempt([&] { _preset = &_choice.find_preset(_choice.name.value_or("")); });
    _problems.raise();
    _recipe = catalogue.recipe(*_preset);
    _sources.presets = _choice.start_from(*_preset, _choice.users);
  }

  Search plan(std::int64_t trials, std::size_t rounds, const fs::path& folder) {
    Space space(_choice.users, resolve_preset(_recipe.family->spec, {}), _problems);
    _problems.raise();
    if (_asked.uses_demo) {
      _sources.presets.push_back(_choice.write_demo(*_recipe.family->family, folder / "demo"));
    }
    Problems found_again_later;
    const Settings base = resolve({}, found_again_later);
    std::string default_flags;
    if (!space.is_given()) {
      const Settings usual = resolve_preset(_recipe.family->spec, *_preset);
      default_flags = space.add_default(_preset->name, default_space(*_preset, usual), base, _problems);
      _problems.raise();
    }

    std::vector<Assignments> drawn =
        space.draw(trials, Random({static_cast<std::uint64_t>(base.integer("seed"))}));
    Search search{rounds, space.keys(), {}, std::vector<Trial>(drawn.size())};
    const auto trainer = read_settings<TrainerSettings>(base);
    if (std::ranges::count(search.keys, "trainer.loss") > 0 && !trainer.monitor && trainer.metrics.empty()) {
      throw InputError(
          "trials with different losses need one metric to be compared by. Set trainer.monitor.");
    }
    drop_idle_values(drawn, search.keys);
    std::vector<std::string> configs;
    for (std::size_t i = 0; i < drawn.size(); ++i) {
      search.trials[i].name = cat("trial-", i + 1);
      for (const Assignment& assignment : drawn[i]) {
        search.trials[i].values[assignment.key] = assignment.values[0];
      }
      if (trainer.max_seconds) {
        drawn[i].push_back({.key = "trainer.max_time",
                            .values = {cat(plannable_time * *trainer.max_seconds / search.total_runs(), 's')},
                            .origin = base.entry("trainer.max_time").origin});
      }
      configs.push_back(to_yaml(_recipe.name, resolve(drawn[i], _problems), false));
      _problems.raise();
    }
    refuse_pipes(base);
    if (!space.is_given()) {
      inform("No 'search' is given, so that of ", _preset->name, " is used: ", default_flags);
    }
    fs::create_directories(folder / "configs");
    for (std::size_t i = 0; i < configs.size(); ++i) {
      replace_file(search.trials[i].config_in(folder), configs[i]);
    }
    search.save(folder);
    return search;
  }

  Assignments runtime_flags() const {
    Assignments flags;
    for (const Assignments& layer : _choice.users) {
      for (const Assignment& given : layer) {
        if (_recipe.settings.declares(given.key) &&
            _recipe.settings.entry(given.key).setting.scope == Scope::Command) {
          std::erase_if(flags, [&](const Assignment& earlier) { return earlier.key == given.key; });
          flags.push_back(given);
        }
      }
    }
    return flags;
  }

 private:
  const Settings& resolve(const Assignments& drawn, Problems& problems) {
    _sources.users = _choice.users;
    _sources.users.push_back(drawn);
    resolve_training(_recipe, _sources, problems);
    return _recipe.settings;
  }

  /// A value may have no effect in some trials, such as a momentum with Adam.
  void drop_idle_values(std::vector<Assignments>& drawn, const std::vector<std::string>& keys) {
    std::set<std::string> used;
    const std::vector<Assignments> whole = drawn;
    for (Assignments& trial : drawn) {
      Problems found_again_later;
      const Settings& settings = resolve(trial, found_again_later);
      std::erase_if(trial, [&](const Assignment& given) {
        return !is_in_force(settings, settings.entry(given.key).setting);
      });
      for (const Assignment& given : trial) used.insert(given.key);
    }
    if (used.size() < keys.size()) drawn = whole;  // Resolving then says which has no effect, and why.
  }

  void refuse_pipes(const Settings& settings) const {
    for (const char* prefix : {"data.train", "data.valid"}) {
      if (const auto pipe = first_pipe(gather_inputs(_recipe.family->spec, settings, prefix))) {
        throw InputError(cat(pipe->name, ": several trials cannot share a pipe. Write it to a file."));
      }
    }
  }

  const api::TrainRequest& _asked;
  Problems _problems;
  api::TrainingChoice _choice;
  const Preset* _preset = nullptr;
  Recipe _recipe;
  TrainingSources _sources;
};

}  // namespace

std::pair<Search, Assignments> plan_search(const api::TuneRequest& request, const Catalogue& catalogue,
                                           const fs::path& folder) {
  Planner planner(request.training, catalogue);
  try {
    Search search = planner.plan(request.trials, request.rounds, folder);
    return {std::move(search), planner.runtime_flags()};
  } catch (const InputError&) {
    // The folder was empty, and the corrected command must find it so.
    if (std::error_code ignored; request.training.uses_demo) fs::remove_all(folder / "demo", ignored);
    throw;
  }
}

}  // namespace zoo::tune
