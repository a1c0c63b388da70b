#include "tools/api/training_choice.h"

#include "core/check/conformance.h"
#include "core/device/ranks.h"
#include "core/import/import.h"
#include "core/model/open_model.h"
#include "core/recipe/inputs.h"
#include "core/settings/builder.h"
#include "registry/preset_file.h"
#include "tools/api/foreign_config.h"
#include "zoo/log.h"

namespace zoo::api {
namespace {

bool is_config(const std::string& word) {
  const std::string extension = fold(fs::path(word).extension().native());
  std::error_code ignored;
  return word == "-" || extension == ".yaml" || extension == ".yml" || extension == ".json" ||
         fs::is_other(word, ignored);
}

}  // namespace

TrainingChoice::TrainingChoice(const TrainRequest& request, const Catalogue& catalogue, Problems& problems)
    : _asked(request), _catalogue(catalogue), _problems(problems) {
  read_words();
  import_settings();
}

void TrainingChoice::add_config(const fs::path& file) {
  if (!ranks().is_alone() && is_pipe({file})) {
    throw InputError("several ranks cannot share a config from a pipe. Write it to a file.");
  }
  Assignments& layer = users.emplace_back(read_assignments(file, Origin::Kind::File, _problems));
  has_unread_config = has_unread_config || (layer.empty() && !_problems.empty());
  if (const std::optional<Assignment> given = take_model_name(layer); given && !_is_named_by_word) {
    name = given->values[0];
  }
}

void TrainingChoice::read_words() {
  for (const std::string& word : _asked.words) {
    std::error_code ignored;
    const bool is_other_file =
        _catalogue.find_preset(word) == nullptr && fs::is_regular_file(word, ignored) && !is_model_file(word);
    if (is_config(word) || (is_other_file && &word == _asked.words.data())) {
      add_config(word);
    } else if (_is_named_by_word || is_other_file) {
      _problems.add(cat(quote(word), " is not a .yaml or .json config. Give data with --data.train PATH."));
    } else {
      name = word;
      _is_named_by_word = true;
    }
  }
  users.push_back(_asked.settings);
}

void TrainingChoice::import_settings() {
  std::vector<std::string> left_out;
  ForeignSettings settings(users, name.value_or(""), _problems, left_out);
  for (const FamilyEntry* entry : _catalogue.families()) {
    const bool is_other = _catalogue.find_preset(settings.model) != nullptr &&
                          !settings.model.starts_with(entry->spec.name + '.');
    if (!is_other) _problems.attempt([&] { entry->family->import_settings(settings); });
  }
  warn_of_left_out(left_out);
  if (!settings.model.empty()) name = settings.model;
  if (!settings.run || settings.run->values.empty()) return;
  imported_run = resolve_path(settings.run->values[0], settings.run->base);
  if (_asked.run) inform("-o takes the place of ", settings.run->locate());
}

const Preset& TrainingChoice::find_preset(const std::string& model) const {
  if (model.empty()) {
    throw InputError("no model is named. Give one from 'zoo list', or put 'name: MODEL' in the config.");
  }

  if (const Preset* preset = _catalogue.find_preset(model)) return *preset;
  if (is_foreign(model) || is_model_file(model) || pin_if_stored(model, _catalogue.extensions()) != model) {
    throw InputError(cat("to fine-tune ", model,
                         ", name a model of its kind from 'zoo list', for the recipe, and add "
                         "--trainer.init_from ",
                         model));
  }
  for (const ListedModel& listed : _catalogue.listing()) {
    if (did_you_mean(model, {listed.name}).empty()) continue;
    _problems.attempt([&] { _catalogue.preset(model); });
    return _catalogue.preset(listed.name);
  }
  return _catalogue.preset(model);
}

std::vector<Assignments> TrainingChoice::start_from(const Preset& preset,
                                                    std::vector<Assignments>& later) const {
  std::vector<Assignments> layers{preset_assignments(preset.values, preset.name)};
  const PresetFile* file = _catalogue.find_preset_file(preset.name);
  if (file == nullptr) return layers;
  std::vector<Assignments> written = file->layers();
  layers.insert(layers.end(), written.begin(), written.end());
  if (!preset.values.contains("trainer.init_from")) return layers;
  for (Assignments& layer : written) {
    std::erase_if(
        layer, [&](const Assignment& given) { return _asked.uses_demo && given.key.starts_with("data."); });
  }
  later.insert(later.begin(), written.begin(), written.end());
  return layers;
}

Assignments TrainingChoice::write_demo(const Family& family, const fs::path& folder) const {
  for (const Assignments& layer : users) {
    const auto data = std::ranges::find_if(layer, [](const Assignment& given) {
      return given.origin.is_users() &&
             (given.key.starts_with("data.train") || given.key.starts_with("data.valid"));
    });
    if (data != layer.end()) {
      throw InputError(cat("--demo brings its own data, so leave out ", data->key, " or --demo."));
    }
  }
  fs::create_directories(folder);
  return demo_assignments(family.write_demo(folder, 0));
}

}  // namespace zoo::api
