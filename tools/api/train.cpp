#include "tools/api/train.h"

#include "core/device/ranks.h"
#include "core/model/resolve.h"
#include "core/model/upgrade.h"
#include "core/train/training.h"
#include "registry/offer.h"
#include "tools/api/training_choice.h"
#include "tools/api/workload.h"
#include "zoo/log.h"

namespace zoo::api {
namespace {

using Mode = RunFolder::Mode;

/// Turns a request into a job, collecting every mistake on the way.
class TrainingPlan {
 public:
  TrainingPlan(const TrainRequest& request, const Catalogue& catalogue, bool is_dry_run)
      : _asked(request), _catalogue(catalogue), _is_dry_run(is_dry_run), _problems(request.problems) {
    // The others must not look at the run before the leader has locked and mended it.
    ranks().leader_first([&] {
      _choice = std::make_unique<TrainingChoice>(_asked, _catalogue, _problems);
      _sources.users = _choice->users;
      _problems.attempt([&] { open_folder(); });
      _problems.attempt([&] { resolve(); });
      _problems.raise();
    });
  }

  const Recipe& recipe() const { return _recipe; }
  TrainingJob job() const {
    return {.recipe = _recipe,
            .folder = *_folder,
            .resumed = _sources.resumed,
            .changes = _changes,
            .profiles = _asked.profiles};
  }

 private:
  Mode mode() const {
    if (_asked.resumes || _asked.resume_from) return Mode::Resume;
    return _asked.overwrites ? Mode::Overwrite : Mode::Create;
  }

  void open_folder() {
    if (mode() == Mode::Resume && _asked.overwrites) {
      throw InputError("--resume and --overwrite contradict each other. Keep one.");
    }
    const std::optional<std::string> run = _asked.run ? _asked.run : _choice->imported_run;
    if (!run && _is_dry_run && mode() != Mode::Resume) return;
    if (!run) throw InputError("-o is missing: name the run's folder.");
    if (_is_dry_run) {
      RunFolder::check(*run, mode());
    } else {
      _folder = std::make_unique<RunFolder>(*run, mode(), ranks().is_leader());
    }
    if (mode() == Mode::Resume) open_resumed(*run);
  }

  void open_resumed(const fs::path& run) {
    if (const auto& older = _asked.resume_from) {
      _resumed.emplace(*older);
      if (!_resumed->manifest().files.contains(Checkpoint::progress_file) || !is_inside(*older, run)) {
        throw InputError(cat("--resume-from: ", *older,
                             " is not one of this run's checkpoints/. To start from its ",
                             "weights, use --trainer.init_from."));
      }
      _resumed->verify_all();
    } else {
      _resumed = RunFolder::open_last(run);
    }
    if (_resumed) {
      _sources.resumed = &*_resumed;
      _resumed_name = _resumed->manifest().model;
    } else if (!fs::exists(run / "first_stage")) {
      warn(run.native(),
           " was stopped before its first checkpoint, so it starts from step 0 with its settings.");
    }
    // On top of the checkpoint's settings, so that an edit to this file takes effect or is refused.
    if (fs::exists(RunFolder::config_in(run))) {
      Assignments saved = read_assignments(RunFolder::config_in(run), Origin::Kind::Saved, _problems);
      if (const auto name = take_model_name(saved)) _resumed_name = _resumed_name.value_or(name->values[0]);
      if (_resumed) {
        upgrade_settings(*_catalogue.recipe(_resumed->manifest()).family, *_resumed, saved);
      }
      _sources.users.insert(_sources.users.begin(), std::move(saved));
    }
  }

  static bool is_inside(const fs::path& path, const fs::path& folder) {
    const fs::path relative = fs::relative(path, folder);
    return !relative.empty() && *relative.begin() != "..";
  }

  void resolve() {
    if (mode() == Mode::Resume && !_resumed_name) return;  // Why is already reported.
    const std::string name = _choice->name.value_or(_resumed_name.value_or(""));
    if (name.empty() && _choice->has_unread_config) return;  // The name may be in there.
    if (_resumed_name && name != *_resumed_name) {
      throw InputError(cat("--resume: the run trains ", *_resumed_name, ", not ", name, '.'));
    }
    if (_resumed) {
      _recipe = _catalogue.recipe(_resumed->manifest());
    } else if (_resumed_name && _catalogue.find_preset(name) == nullptr) {
      _recipe = _catalogue.recipe(name, family_of(name));  // Its config.yaml holds all that the preset gave.
    } else {
      const Preset& preset = _choice->find_preset(name);
      _recipe = _catalogue.recipe(preset);
      _sources.presets = _choice->start_from(preset, _sources.users);
      if (_asked.uses_demo) add_demo();
    }
    if (_asked.extensions != nullptr) _recipe.extensions = _asked.extensions;
    _changes = resolve_training(_recipe, _sources, _problems);

    const Settings& settings = _recipe.settings;
    if (_asked.profiles && settings.has("trainer.folds")) {
      _problems.add(cat("--profile: traces one model's steps, and this run has folds, from ",
                        settings.locate("trainer.folds"), ". Train a single network without them."));
    }
    if (mode() == Mode::Overwrite && _folder && settings.has("trainer.init_from") &&
        is_inside(settings.text("trainer.init_from"), _folder->path())) {
      throw InputError("--overwrite would delete the model that trainer.init_from names. Choose another -o.");
    }
  }

  void add_demo() {
    const fs::path folder = _folder && _folder->is_written()
                                ? _folder->demo()
                                : _scratch.emplace(fs::temp_directory_path()).path();
    _sources.presets.push_back(_choice->write_demo(*_recipe.family->family, folder));
  }

  const TrainRequest& _asked;
  const Catalogue& _catalogue;
  bool _is_dry_run;
  Problems _problems;
  std::unique_ptr<RunFolder> _folder;  // Null in a dry run.
  std::optional<TemporaryFolder> _scratch;
  std::optional<Checkpoint> _resumed;
  std::optional<std::string> _resumed_name;
  std::unique_ptr<TrainingChoice> _choice;
  TrainingSources _sources;
  Recipe _recipe;
  std::vector<std::string> _changes;
};

}  // namespace

Recipe plan_training(const Runtime& runtime, const TrainRequest& request) {
  return TrainingPlan(request, runtime.catalogue(), /*is_dry_run=*/true).recipe();
}

RunSummary train(Runtime& runtime, const TrainRequest& request) {
  const TrainingPlan plan(request, runtime.catalogue(), /*is_dry_run=*/false);
  runtime.start(plan.recipe().settings, workload_of(plan.recipe()));
  return zoo::train(plan.job()).summary;
}

}  // namespace zoo::api
