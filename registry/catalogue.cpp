#include "registry/catalogue.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "core/base/format.h"
#include "core/device/back_ends.h"
#include "core/io/numbers.h"
#include "core/model/resolve.h"
#include "registry/library.h"
#include "registry/offer.h"
#include "registry/stamp_reader.h"
#include "registry/trial.h"
#include "zoo/text.h"

namespace zoo {
namespace {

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
    : _reports(files.size()), _offers(files.size()) {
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
    for (const Preset& preset : _offers[i]->presets) {
      if (preset.values.contains("trainer.init_from")) {
        _extensions.pretrained[preset.name] = preset.values.at("trainer.init_from");
      }
      if (preset.weights) {
        _extensions.shipped[preset.name] = {recipe(preset).family, &preset, &*preset.weights};
      }
    }
  }
}

Catalogue::~Catalogue() = default;

void Catalogue::load(const std::vector<fs::path>& files, bool tries_first) {
  const double seconds = trial_seconds();
  std::vector<PluginStamp> stamps(files.size());
  std::vector<std::unique_ptr<Trial>> trials(files.size());
  const auto for_each_unrefused = [&](const auto& step) {
    for (std::size_t i = 0; i < files.size(); ++i) {
      try {
        if (_reports[i].refusal.empty() && !_reports[i].is_back_end) step(i);
      } catch (const std::exception& error) {
        refuse(i, error.what());
      }
    }
  };

  // All trials start before any is waited for, so that several hangs cost one timeout.
  for_each_unrefused([&](std::size_t i) {
    _reports[i].file = files[i];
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
  _reports[index].refusal = printable(reason.substr(0, reason.find("\nException raised from"))) +
                            (reason.ends_with('.') ? "" : ".");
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
      refuse(i, cat("it repeats a name: the ", name, " is already registered by ", owner->second));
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

std::size_t Catalogue::refused_count() const {
  return std::ranges::count_if(_reports, [](const PluginReport& report) { return !report.refusal.empty(); });
}

std::vector<ListedModel> Catalogue::listing() const {
  std::vector<ListedModel> models;
  for (std::size_t i = 0; i < _offers.size(); ++i) {
    if (!_offers[i]) continue;
    for (const Preset& preset : _offers[i]->presets) {
      models.push_back({preset.name, family_of(preset.name), _reports[i].name, preset.summary});
    }
  }
  std::ranges::sort(models, {}, &ListedModel::name);
  return models;
}

const Preset* Catalogue::find_preset(const std::string& name) const {
  for (const auto& offer : _offers) {
    if (!offer) continue;
    const auto found = std::ranges::find(offer->presets, name, &Preset::name);
    if (found != offer->presets.end()) return &*found;
  }
  return nullptr;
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

}  // namespace zoo
