#include <algorithm>

#include "core/check/conformance.h"
#include "core/import/import.h"
#include "core/model/inputs.h"
#include "core/model/resolve.h"
#include "core/runtime/ranks.h"
#include "core/runtime/runtime.h"
#include "core/settings/builder.h"
#include "core/settings/value.h"
#include "core/train/training.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/job.h"
#include "zoo/log.h"

namespace zoo::cli {
namespace {

using Mode = RunFolder::Mode;

bool is_config(const std::string& word) {
  const std::string extension = fold(fs::path(word).extension().native());
  std::error_code ignored;
  return word == "-" || extension == ".yaml" || extension == ".yml" || extension == ".json" ||
         fs::is_other(word, ignored);
}

/// Turns the command line into a job, collecting every mistake on the way.
class TrainCommand {
 public:
  TrainCommand(const Arguments& arguments, const Catalogue& catalogue)
      : _arguments(arguments), _catalogue(catalogue), _problems(arguments.problems) {}

  Outcome run() {
    // The others must not look at the run before the leader has locked and mended it.
    ranks().leader_first([&] {
      read_words();
      import_settings();
      _problems.attempt([&] { open_folder(); });
      _problems.attempt([&] { resolve(); });
      _problems.raise();
    });
    if (_arguments.has("dry-run")) return {ranks().is_leader() ? print_settings() : 0};

    start_runtime(_recipe.settings);
    const TrainingJob job{_recipe, *_folder, _sources.resumed, _changes};
    const RunSummary summary = train(job).summary;
    const bool has_failed = summary.status == RunSummary::Status::Failed;
    if (has_failed) log(Severity::Error, summary.reason);
    if (_arguments.has("json")) inform(summary.text());
    if (ranks().is_leader()) print(_arguments.has("json") ? to_text(summary.json(), 2) : summary.text());
    return {summary.exit_code(), has_failed ? summary.reason : ""};
  }

 private:
  Mode mode() const {
    if (_arguments.has("resume") || _arguments.has("resume-from")) return Mode::Resume;
    return _arguments.has("overwrite") ? Mode::Overwrite : Mode::Create;
  }

  void open_folder() {
    if (mode() == Mode::Resume && _arguments.has("overwrite")) {
      throw InputError("--resume and --overwrite contradict each other. Keep one.");
    }
    const std::optional<std::string> run =
        _arguments.has("output") ? _arguments.value("output") : _imported_run;
    if (!run && _arguments.has("dry-run") && mode() != Mode::Resume) return;
    if (!run) throw InputError("-o is missing: name the run's folder.");
    if (_arguments.has("dry-run")) {
      RunFolder::check(*run, mode());
    } else {
      _folder = std::make_unique<RunFolder>(*run, mode(), ranks().is_leader());
    }
    if (mode() == Mode::Resume) open_resumed(*run);
  }

  void open_resumed(const fs::path& run) {
    if (const auto older = _arguments.value("resume-from")) {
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
    } else {
      warn(run.native(),
           " was stopped before its first checkpoint, so it starts from step 0 with its settings.");
    }
    // On top of the checkpoint's settings, so that an edit to this file takes effect or is refused.
    if (fs::exists(RunFolder::config_in(run))) {
      Layer saved = read_layer(RunFolder::config_in(run), Origin::Kind::Saved, _problems);
      if (const auto name = take_model_name(saved)) _resumed_name = _resumed_name.value_or(name->values[0]);
      _sources.users.insert(_sources.users.begin(), std::move(saved));
    }
  }

  static bool is_inside(const fs::path& path, const fs::path& folder) {
    const fs::path relative = fs::relative(path, folder);
    return !relative.empty() && *relative.begin() != "..";
  }

  void add_config(const fs::path& file) {
    if (!ranks().is_alone() && is_pipe({file})) {
      throw InputError("several ranks cannot share a config from a pipe. Write it to a file.");
    }
    Layer& layer = _sources.users.emplace_back(read_layer(file, Origin::Kind::File, _problems));
    _has_unread_config = _has_unread_config || (layer.empty() && !_problems.empty());
    if (const std::optional<Assignment> name = take_model_name(layer); name && !_is_named_by_word) {
      _name = name->values[0];
    }
  }

  void read_words() {
    for (const std::string& word : _arguments.plain) {
      std::error_code ignored;
      const bool is_other_file =
          _catalogue.find_preset(word) == nullptr && fs::is_regular_file(word, ignored);
      if (is_config(word) || (is_other_file && &word == _arguments.plain.data())) {
        add_config(word);
      } else if (_is_named_by_word || is_other_file) {
        _problems.add(cat(quote(word), " is not a .yaml or .json config. Give data with --data.train PATH."));
      } else {
        _name = word;
        _is_named_by_word = true;
      }
    }
    _sources.users.push_back(_arguments.settings);
  }

  void import_settings() {
    ForeignSettings settings(_sources.users, _name.value_or(""), _problems);
    for (const FamilyEntry* entry : _catalogue.families()) {
      const bool is_other = _catalogue.find_preset(settings.model) != nullptr &&
                            !settings.model.starts_with(entry->spec.name + '.');
      if (!is_other) _problems.attempt([&] { entry->family->import_settings(settings); });
    }
    settings.report();
    if (!settings.model.empty()) _name = settings.model;
    if (!settings.run || settings.run->values.empty()) return;
    _imported_run = resolve_path(settings.run->values[0], settings.run->base);
    if (_arguments.has("output")) inform("-o takes the place of ", settings.run->locate());
  }

  void resolve() {
    if (mode() == Mode::Resume && !_resumed_name) return;  // Why is already reported.
    const std::string name = _name.value_or(_resumed_name.value_or(""));
    if (name.empty() && _has_unread_config) return;  // The name may be in there.
    if (name.empty()) {
      throw InputError("no model is named. Give one from 'zoo list', or put 'name: MODEL' in the config.");
    }
    if (_resumed_name && name != *_resumed_name) {
      throw InputError(cat("--resume: the run trains ", *_resumed_name, ", not ", name, '.'));
    }
    if (_resumed) {
      _recipe = _catalogue.recipe(name, _resumed->manifest().family);
    } else {
      const Preset& preset = find_preset(name);
      _recipe = _catalogue.recipe(preset);
      _sources.presets = {preset_layer(preset.values, preset.name)};
      if (_arguments.has("demo")) add_demo();
    }
    _changes = resolve_training(_recipe, _sources, _problems);

    const Settings& settings = _recipe.settings;
    if (mode() == Mode::Overwrite && _folder && settings.has("trainer.init_from") &&
        is_inside(settings.text("trainer.init_from"), _folder->path())) {
      throw InputError("--overwrite would delete the model that trainer.init_from names. Choose another -o.");
    }
  }

  /// After a slip in the name it goes on with the model that was meant, to find the other mistakes too.
  const Preset& find_preset(const std::string& name) {
    if (const Preset* preset = _catalogue.find_preset(name)) return *preset;
    if (is_foreign(name)) {
      throw InputError(cat("to fine-tune ", name,
                           ", name a pretrained model of its kind from 'zoo list', for the recipe, and add "
                           "--trainer.init_from ",
                           name));
    }
    for (const ListedModel& model : _catalogue.listing()) {
      if (did_you_mean(name, {model.name}).empty()) continue;
      _problems.attempt([&] { _catalogue.preset(name); });
      return _catalogue.preset(model.name);
    }
    return _catalogue.preset(name);
  }

  void add_demo() {
    for (const Layer& layer : _sources.users) {
      const auto data = std::ranges::find_if(layer, [](const Assignment& given) {
        return given.origin.is_users() &&
               (given.key.starts_with("data.train") || given.key.starts_with("data.valid"));
      });
      if (data != layer.end()) {
        throw InputError(cat("--demo brings its own data, so leave out ", data->key, " or --demo."));
      }
    }
    const fs::path folder = _folder && _folder->is_written()
                                ? _folder->demo()
                                : _scratch.emplace(fs::temp_directory_path()).path();
    fs::create_directories(folder);
    _sources.presets.push_back(demo_layer(_recipe.family->family->write_demo(folder, 0)));
  }

  int print_settings() const {
    Json json{{"name", _recipe.name}};
    for (const Settings::Entry& entry : _recipe.settings.entries()) {
      if (!is_in_force(_recipe.settings, entry.setting)) continue;
      json["settings"][entry.setting.key] = {{"value", spell(entry)}, {"origin", entry.origin.place}};
    }
    print(_arguments.has("json") ? to_text(json, 2) : to_yaml(_recipe.name, _recipe.settings, true));
    inform("The settings and paths are in order; what depends on the data is checked when training starts.");
    return 0;
  }

  const Arguments& _arguments;
  const Catalogue& _catalogue;
  Problems _problems;
  std::unique_ptr<RunFolder> _folder;  // Null in a dry run.
  std::optional<TemporaryFolder> _scratch;
  std::optional<Checkpoint> _resumed;
  std::optional<std::string> _resumed_name;
  std::optional<std::string> _name;
  std::optional<std::string> _imported_run;
  bool _is_named_by_word = false;
  bool _has_unread_config = false;
  TrainingSources _sources;
  Recipe _recipe;
  std::vector<std::string> _changes;
};

}  // namespace

int run_train(const Arguments& arguments, const Catalogue& catalogue) {
  return run_as_job([&] { return TrainCommand(arguments, catalogue).run(); });
}

}  // namespace zoo::cli
