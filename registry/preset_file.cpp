#include "registry/preset_file.h"

#include <algorithm>
#include <optional>

#include "core/io/files.h"
#include "core/recipe/defaults.h"
#include "core/settings/value.h"
#include "registry/offer.h"
#include "zoo/line_reader.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr std::size_t claim_within_bytes = std::size_t{1} << 20U;
constexpr std::string_view search_section = "search.";

/// Removes a key that is no setting.
std::vector<std::string> take_key(Assignments& layer, const std::string& key, bool is_list,
                                  Problems& problems) {
  std::optional<std::vector<std::string>> values;
  for (const Assignment& given : layer) {
    if (given.key != key) continue;
    if (values) problems.add(given.locate() + ": given twice. Keep one.");
    if (!is_list && given.values.size() > 1) {
      problems.add(given.locate() + ": expected one value; found a list.");
    }
    values = given.values;
  }
  std::erase_if(layer, [&](const Assignment& given) { return given.key == key; });
  return values.value_or(std::vector<std::string>());
}

void refuse_variables(const Assignments& layer) {
  static const Pattern variable(R"((?<!\$)\$\{)");
  for (const Assignment& given : layer) {
    if (!given.is_broken && variable.find_all(given.origin.unexpanded).empty()) continue;
    throw InputError(
        given.locate() +
        ": a preset may not read a ${VARIABLE}, since its name must mean the same in every shell. "
        "Give that setting in a config or as a flag.");
  }
}

void check_search(const SettingValues& search, const Settings& settings, Problems& problems) {
  std::vector<std::string> keys;
  keys.reserve(settings.entries().size());
  for (const Settings::Entry& entry : settings.entries()) keys.push_back(entry.setting.key);
  for (const auto& [key, values] : search) {
    const bool is_range = key.ends_with(".log") || key.ends_with(".uniform");
    const std::string searched = is_range ? key.substr(0, key.rfind('.')) : key;
    if (settings.declares(key) || settings.declares(searched)) continue;
    problems.add(cat(search_section, key, ": no such setting.", did_you_mean(searched, keys)));
  }
}

void check_extensions(const Settings::Entry& entry, const Extensions& extensions) {
  const std::string& key = entry.setting.key;
  for (const std::string& name : entry.values) {
    if (key == "trainer.loss") extensions.loss(name);
    if ((key == "trainer.metrics" || key == "trainer.monitor") && name != "loss") extensions.metric(name);
  }
}

}  // namespace

void PresetFile::require_claim(const fs::path& file) {
  static const Pattern claim(R"(^["']?preset["']?\s*:)");
  if (!fs::is_regular_file(file)) throw InputError("not a preset: not a file, or a link that leads nowhere");
  LineReader lines({file, file}, LineReader::Encoding::Unicode);
  for (std::size_t bytes = 0; bytes < claim_within_bytes;) {
    const std::optional<std::string_view> line = lines.next();
    if (!line) break;
    if (!claim.find_all(*line).empty()) return;
    bytes += line->size() + 1;
  }
  throw InputError("not a preset: it has no line 'preset: FAMILY.NAME'");
}

PresetFile::PresetFile(const fs::path& file) {
  Problems problems;
  _own = read_assignments(file, Origin::Kind::Preset, problems);
  refuse_variables(_own);
  take_description(problems);
  problems.raise();

  const std::string& name = _preset.name;
  require_name("model", name);
  if (name.find('.') == std::string::npos || name.ends_with('.') ||
      (!_base.empty() && family_of(_base) != family_of(name) && _base.find('.') != std::string::npos)) {
    throw InputError(cat(quote(name), " cannot name this preset: start with its family and a dot, as in ",
                         _base.empty() ? "tabular" : family_of(_base), '.', split(name, '.').back()));
  }
}

void PresetFile::take_description(Problems& problems) {
  const auto text = [&](const char* key) { return join(take_key(_own, key, /*is_list=*/false, problems)); };
  const auto either = [&](const char* key, const char* other_key) {
    const std::string one = text(key);
    const std::string other = text(other_key);
    if (!one.empty() && !other.empty()) {
      problems.add(cat(key, " and ", other_key, " mean the same. Keep one."));
    }
    return one + other;
  };
  _preset.name = text("preset");
  _base = either("base", "name");  // So that a run's config.yaml needs only one more line.
  _preset.summary = trim(join(split(text("summary"), '\n'), " "));
  _preset.licence = either("licence", "license");
  for (const std::string& code : split(join(take_key(_own, "languages", /*is_list=*/true, problems)), ',')) {
    if (!trim(code).empty()) _preset.languages.push_back(fold(trim(code)));
  }
  const auto is_searched = [](const Assignment& given) { return given.key.starts_with(search_section); };
  for (const Assignment& given : _own) {
    if (is_searched(given)) _preset.search[given.key.substr(search_section.size())] = join(given.values, ",");
  }
  std::erase_if(_own, is_searched);
}

void PresetFile::build_on(const Preset& base, const PresetFile* base_file, const Recipe& recipe) {
  if (base_file != nullptr) _layers = base_file->_layers;
  _layers.push_back(_own);
  std::vector<Assignments> all = _layers;
  all.insert(all.begin(), preset_assignments(base.values, base.name));
  Problems problems;
  const Settings settings = lay_for_training(recipe.family->spec, all, {}, problems).peek();
  check_own_values(settings, *recipe.extensions, problems);
  check_search(_preset.search, settings, problems);
  problems.raise();

  for (const Settings::Entry& entry : settings.entries()) {
    const auto& [setting, values, origin] = entry;
    if (origin.kind != Origin::Kind::Preset) continue;
    if (!values.empty() || (!setting.absent_word.empty() && setting.key != "trainer.init_from")) {
      _preset.values[setting.key] = spell(entry);
    }
    if (origin.layer > 1 && setting.scope == Scope::Inference) {
      _for_inference.push_back(
          {.key = setting.key,
           .values = values.empty() && !setting.is_list ? std::vector{setting.absent_word} : values,
           .is_sequence = !values.empty(),
           .origin = origin});
    }
  }
  _preset.reduced = base.reduced;
  if (_preset.search.empty()) _preset.search = base.search;
  if (_preset.summary.empty() && !_base.empty()) _preset.summary = "Builds on " + _base;
  // A library's terms are those of its weights, which a preset that builds on it need not keep.
  if (base_file == nullptr) return;
  if (_preset.languages.empty()) _preset.languages = base.languages;
  if (_preset.licence.empty()) _preset.licence = base.licence;
}

void PresetFile::check_own_values(const Settings& settings, const Extensions& extensions,
                                  Problems& problems) {
  const auto own_layer = static_cast<int>(_layers.size()) + 1;
  for (const Settings::Entry& entry : settings.entries()) {
    const Setting& setting = entry.setting;
    if (entry.origin.layer != own_layer) continue;
    const std::string place = cat(entry.origin.place, ": ", setting.key);
    try {
      if (setting.scope == Scope::Command) {
        throw InputError("belongs to a command, not to a model. Give it as a flag.");
      }
      if (!is_in_force(settings, setting)) {
        throw InputError(cat("has no effect while ", setting.condition_key, " is ",
                             spell(settings.entry(setting.condition_key)), '.'));
      }
      check_extensions(entry, extensions);
    } catch (const InputError& error) {
      problems.add(cat(place, ": ", error.what()));
    }
    for (const Assignment& given : _own) {
      const auto is_relative = [&](const std::string& path) {
        return !path.starts_with('/') && std::ranges::count(entry.values, (given.base / path).native()) > 0;
      };
      if (_relative_path.empty() && std::ranges::any_of(given.values, is_relative)) _relative_path = place;
    }
  }
}

}  // namespace zoo
