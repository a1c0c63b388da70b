#include "registry/catalogue.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "core/base/format.h"
#include "core/checkpoint/checkpoint.h"
#include "core/device/back_ends.h"
#include "core/io/numbers.h"
#include "core/model/resolve.h"
#include "core/settings/builder.h"
#include "registry/library.h"
#include "registry/offer.h"
#include "registry/preset_file.h"
#include "registry/search_path.h"
#include "registry/stamp_reader.h"
#include "registry/trial.h"
#include "zoo/text.h"
#include "zoo/text_encoder.h"

namespace zoo {
namespace {

constexpr const char* start_key = "trainer.init_from";

std::string explain_repeat(const std::string& name, const std::string& owner) {
  return cat("it repeats a name: the ", name, " is already registered by ", owner);
}

double trial_seconds() {
  const char* text = std::getenv("ZOO_PLUGIN_TIMEOUT");
  if (text == nullptr) return 5;
  const double seconds = parse_plain_number(text).value_or(0);
  if (seconds > 0 && seconds <= 3600) return seconds;
  throw InputError(
      cat("ZOO_PLUGIN_TIMEOUT: expected seconds, above 0 and at most 3,600; found ", quote(text), '.'));
}

BackEndFile back_end_in(const PluginReport& report) {
  return {report.name, report.version, [file = report.file]() -> BackEnd& {
            auto* const enter = reinterpret_cast<BackEnd* (*)()>(load_function(file, "zoo_plugin_back_end"));
            if (enter == nullptr) throw std::runtime_error(file.native() + " has no entry point");
            return *enter();
          }};
}

}  // namespace

Catalogue::Catalogue(const std::vector<fs::path>& files, bool tries_first)
    : _reports(files.size()), _offers(files.size()), _preset_files(files.size()) {
  load(files, tries_first);
  refuse_repeated_names();
  while (refuse_broken_presets()) {
  }
  std::vector<BackEndFile> back_ends;
  for (const PluginReport& report : _reports) {
    if (report.is_back_end && report.refusal.empty()) back_ends.push_back(back_end_in(report));
  }
  offer_back_ends(std::move(back_ends));
  for (std::size_t i = 0; i < _offers.size(); ++i) {
    if (!_offers[i]) continue;
    _reports[i].provides = _offers[i]->names();
    std::ranges::copy(_offers[i]->extensions.metrics, std::back_inserter(_extensions.metrics));
    std::ranges::copy(_offers[i]->extensions.losses, std::back_inserter(_extensions.losses));
    std::ranges::copy(_offers[i]->extensions.importers, std::back_inserter(_extensions.importers));
    const Components& components = _offers[i]->extensions.components;
    std::ranges::copy(components.backbones, std::back_inserter(_extensions.components.backbones));
    std::ranges::copy(components.tokenizers, std::back_inserter(_extensions.components.tokenizers));
    for (const FamilyEntry& entry : _offers[i]->families) _extensions.families[entry.spec.name] = &entry;
    for (const Preset& preset : _offers[i]->presets) offer_weights(preset);
  }
  read_preset_files();
}

Catalogue::~Catalogue() = default;

void Catalogue::load(const std::vector<fs::path>& files, bool tries_first) {
  const double seconds = trial_seconds();
  for (std::size_t i = 0; i < files.size(); ++i) _reports[i].file = files[i];
  std::vector<PluginStamp> stamps(files.size());
  std::vector<std::unique_ptr<Trial>> trials(files.size());
  const auto for_each_unrefused = [&](const auto& step) {
    for (std::size_t i = 0; i < files.size(); ++i) {
      try {
        if (_reports[i].refusal.empty() && !_reports[i].is_back_end && !is_yaml(files[i])) step(i);
      } catch (const std::exception& error) {
        refuse(i, error.what());
      }
    }
  };

  // All trials start before any is waited for, so that several hangs cost one timeout.
  for_each_unrefused([&](std::size_t i) {
    stamps[i] = read_stamp(files[i]);
    _reports[i].name = printable(stamps[i].name);
    _reports[i].version = printable(stamps[i].version);
    require_compatible(stamps[i]);
    _reports[i].is_back_end = stamps[i].is_back_end != 0;
    if (tries_first && !_reports[i].is_back_end) {
      trials[i] = std::make_unique<Trial>([&] { Offer(files[i], stamps[i]); });
    }
  });
  for_each_unrefused([&](std::size_t i) {
    if (trials[i]) trials[i]->require_success(seconds);
    _offers[i] = std::make_unique<Offer>(files[i], stamps[i]);
  });
}

void Catalogue::refuse(std::size_t index, const std::string& reason) {
  std::vector<std::string> lines = split(reason.substr(0, reason.find("\nException raised from")), '\n');
  for (std::string& line : lines) line = printable(trim(line));
  _reports[index].refusal = join(lines, " ") + (reason.ends_with('.') || reason.ends_with('?') ? "" : ".");
  _preset_files[index].reset();
  _offers[index].reset();
}

void Catalogue::refuse_repeated_names() {
  std::map<std::string, std::string> owners;
  for (const std::string& name : names_of(_extensions)) owners[name] = "zoo itself";
  for (std::size_t i = 0; i < _offers.size(); ++i) {
    if (!_offers[i]) continue;
    std::map<std::string, std::string> with_this = owners;
    for (const std::string& name : _offers[i]->names()) {
      const auto [owner, is_new] = with_this.emplace(name, _reports[i].file);
      if (is_new) continue;
      refuse(i, explain_repeat(name, owner->second));
      break;
    }
    if (_offers[i]) owners = std::move(with_this);
  }
}

bool Catalogue::refuse_broken_presets() {
  for (std::size_t i = 0; i < _offers.size(); ++i) {
    if (!_offers[i]) continue;
    try {
      for (const Preset& preset : _offers[i]->presets) resolve_preset(recipe(preset).family->spec, preset);
    } catch (const std::exception& error) {
      refuse(i, cat("one of its presets is unusable: ", error.what()));
      return true;
    }
  }
  return false;
}

void Catalogue::read_preset_files() {
  std::map<std::string, std::string> owners;
  for (const PluginReport& report : _reports) {
    for (const std::string& name : report.provides) owners[name] = report.file;
  }
  for (std::size_t i = 0; i < _reports.size(); ++i) {
    PluginReport& report = _reports[i];
    if (!is_yaml(report.file)) continue;
    try {
      report.is_unrelated = true;
      PresetFile::require_claim(report.file);
      report.is_unrelated = false;
      _preset_files[i] = std::make_unique<PresetFile>(report.file);
      report.name = _preset_files[i]->preset().name;
      const auto [owner, is_new] = owners.emplace("model " + report.name, report.file);
      if (!is_new) refuse(i, explain_repeat(owner->first, owner->second));
    } catch (const std::exception& error) {
      refuse(i, error.what());
    }
  }
  for (std::size_t i = 0; i < _reports.size(); ++i) build_preset_file(i, {});
  for (const auto& file : _preset_files) {
    if (file) offer_weights(file->preset());
  }
}

void Catalogue::build_preset_file(std::size_t index, std::vector<std::string> waiting) {
  PluginReport& report = _reports[index];
  if (!_preset_files[index] || !report.provides.empty()) return;
  PresetFile& file = *_preset_files[index];
  try {
    waiting.push_back(report.name);
    if (const auto first = std::ranges::find(waiting, file.base()); first != waiting.end()) {
      throw InputError(
          cat("it builds on itself: ", report.name, " -> ", join({first, waiting.end()}, " -> ")));
    }
    for (std::size_t i = 0; i < _reports.size(); ++i) {
      if (_reports[i].name == file.base()) build_preset_file(i, waiting);
    }
    file.build_on(file.base().empty() ? Preset() : preset(file.base()), find_preset_file(file.base()),
                  recipe(file.preset()));
    report.provides = {"model " + report.name};
  } catch (const std::exception& error) {
    refuse(index, error.what());
  }
}

void Catalogue::offer_weights(const Preset& preset) {
  if (preset.weights) _extensions.shipped[preset.name] = {recipe(preset).family, &preset, &*preset.weights};
  const bool has_encoder =
      std::ranges::count(recipe(preset).family->spec.settings, EncoderSettings::key, &Setting::key) > 0;
  if (has_encoder && preset.download_bytes == 0 && preset.values.contains(start_key) &&
      is_on_hub(preset.values.at(start_key))) {
    return;  // It gets only an encoder from there, so it is a recipe.
  }
  const Preset* last = &preset;
  std::set<const Preset*> seen;
  // A preset may start from another's name, which stands for a model in its turn.
  while (last != nullptr && last->values.contains(start_key) && seen.insert(last).second) {
    last = find_preset(_extensions.pretrained[preset.name] = last->values.at(start_key));
  }
}

std::size_t Catalogue::refused_count() const {
  return std::ranges::count_if(
      _reports, [](const PluginReport& report) { return !report.refusal.empty() && !report.is_unrelated; });
}

ListedModel Catalogue::describe(const Preset& preset, const std::string& plugin) const {
  ListedModel model{.name = preset.name,
                    .family = family_of(preset.name),
                    .plugin = plugin,
                    .summary = preset.summary,
                    .terms = {preset.languages, preset.licence},
                    .download_bytes = preset.download_bytes};
  if (_extensions.pretrained.contains(preset.name)) {
    model.source = _extensions.pretrained.at(preset.name);
  } else if (preset.weights) {
    model.source = preset.name;
  }
  model.is_shipped = _extensions.shipped.contains(model.source);
  if (model.source.empty() || find_preset_file(preset.name) != nullptr) model.terms_of_runs = model.terms;
  return model;
}

std::vector<ListedModel> Catalogue::listing() const {
  std::vector<ListedModel> models;
  for (std::size_t i = 0; i < _offers.size(); ++i) {
    if (!_offers[i]) continue;
    for (const Preset& preset : _offers[i]->presets) models.push_back(describe(preset, _reports[i].name));
  }
  for (std::size_t i = 0; i < _preset_files.size(); ++i) {
    if (!_preset_files[i]) continue;
    ListedModel model = describe(_preset_files[i]->preset(), _reports[i].file.filename());
    // What it does not say of its weights, the library that names them may.
    if (const auto same = std::ranges::find(models, model.source, &ListedModel::source);
        !model.source.empty() && same != models.end()) {
      model.terms.complete_from(same->terms);
      model.download_bytes = same->download_bytes;
    }
    models.push_back(std::move(model));
  }
  std::ranges::sort(models, {}, &ListedModel::name);
  return models;
}

Listing Catalogue::whole_listing() const {
  Listing whole{.models = listing()};
  for (const FamilyEntry* family : families()) whole.tasks[family->spec.name] = family->spec.task;
  return whole;
}

const PresetFile* Catalogue::find_preset_file(const std::string& name) const {
  const auto found = std::ranges::find_if(
      _preset_files, [&](const auto& file) { return file && file->preset().name == name; });
  return found == _preset_files.end() ? nullptr : found->get();
}

const Preset* Catalogue::find_preset(const std::string& name) const {
  for (const auto& offer : _offers) {
    if (!offer) continue;
    const auto found = std::ranges::find(offer->presets, name, &Preset::name);
    if (found != offer->presets.end()) return &*found;
  }
  const PresetFile* file = find_preset_file(name);
  return file == nullptr ? nullptr : &file->preset();
}

std::vector<const FamilyEntry*> Catalogue::families() const {
  std::vector<const FamilyEntry*> entries;
  for (const auto& offer : _offers) {
    if (!offer) continue;
    for (const FamilyEntry& entry : offer->families) entries.push_back(&entry);
  }
  return entries;
}

const FamilyEntry* Catalogue::find_family(const std::string& name) const {
  for (const auto& offer : _offers) {
    if (!offer) continue;
    const auto found =
        std::ranges::find_if(offer->families, [&](const auto& entry) { return entry.spec.name == name; });
    if (found != offer->families.end()) return &*found;
  }
  return nullptr;
}

const Preset& Catalogue::preset(const std::string& name) const {
  if (const Preset* found = find_preset(name)) return *found;
  for (const PluginReport& report : _reports) {
    if (report.name != name || name.empty() || !is_yaml(report.file)) continue;
    throw InputError(cat(name, " is refused, in ", printable(report.file.native()), ": ", report.refusal));
  }
  std::vector<std::string> names;
  for (const ListedModel& model : listing()) names.push_back(model.name);
  throw InputError(
      cat("no model is named ", quote(name), '.', did_you_mean(name, names), " 'zoo list' shows them all."));
}

Recipe Catalogue::recipe(const std::string& model_name, const std::string& family) const {
  const FamilyEntry* entry = find_family(family);
  if (entry == nullptr) {
    throw InputError(cat(quote(model_name), " needs the family ", quote(family),
                         ", which no loaded plugin provides. See 'zoo plugins', or add --plugin-dir."));
  }
  return {.name = model_name, .family = entry, .extensions = &_extensions};
}

Recipe Catalogue::recipe(const Preset& preset) const {
  return recipe(preset.name, family_of(preset.name));
}

Recipe Catalogue::recipe(const Manifest& manifest) const {
  if (find_family(manifest.family) != nullptr) return recipe(manifest.model, manifest.family);
  const std::string need = cat(quote(manifest.model), " needs the family ", quote(manifest.family),
                               " of the plugin ", quote(manifest.plugin), ", version ",
                               printable(manifest.plugin_version), ", which no loaded plugin provides. ");
  for (const PluginReport& report : _reports) {
    if (report.name != manifest.plugin || report.refusal.empty()) continue;
    throw InputError(cat(need, printable(report.file.native()), " is refused: ", report.refusal));
  }
  throw InputError(
      need +
      "Get its .so file from the model's makers, and install it with 'zoo plugins add FILE' or name "
      "its folder with --plugin-dir.");
}

}  // namespace zoo
