#include "core/settings/builder.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/base/format.h"
#include "core/io/files.h"
#include "core/settings/value.h"
#include "zoo/log.h"

namespace zoo {
namespace {

/// Only opening it tells `team/churn` from a folder that is missing.
bool may_be_stored_model(const Setting& setting, const std::string& written) {
  return setting.key == "trainer.init_from" && written.find_first_of("/.~") != 0;
}

namespace fs = std::filesystem;

std::vector<std::string> checked_values(const Setting& setting, const Assignment& assignment) {
  std::vector<std::string> values = assignment.values;
  const bool is_word =
      !assignment.is_sequence && values.size() == 1 && fold(values[0]) == setting.absent_word;
  if ((values.empty() && setting.is_list) || (is_word && !setting.absent_word.empty())) return {};

  if (setting.is_list && !assignment.is_sequence && setting.type != Setting::Type::Path) {
    values = split(values[0], ',');
    for (std::string& value : values) value = std::string(trim(value));
  }
  if (!setting.is_list && values.size() != 1) {
    throw InputError(
        cat("expected ", describe_values(setting), "; found ", values.empty() ? "nothing." : "a list."));
  }
  for (std::string& value : values) {
    value = check_value(setting, value);
    if (setting.type != Setting::Type::Path) continue;
    if (std::string path = resolve_path(value, assignment.base); names_files(setting, value, path)) {
      value = std::move(path);
    } else if (std::error_code ignored; may_be_stored_model(setting, value) && fs::exists(value, ignored)) {
      // A file's paths start at its own folder, so this is not the one in the working folder.
      value += ":latest";
    }
  }
  return values;
}

}  // namespace

std::string resolve_path(const std::string& text, const fs::path& base) {
  const char* home = std::getenv("HOME");
  if (text.starts_with("~/") && home != nullptr) return home + text.substr(1);
  return text == "-" ? text : (base / text).native();
}

bool is_in_force(const Settings& settings, const Setting& setting) {
  if (setting.condition_key.empty()) return true;
  const Settings::Entry& other = settings.entry(setting.condition_key);
  const std::vector<std::string>& wanted = setting.condition_values;
  return is_in_force(settings, other.setting) &&
         (wanted.empty() ? !other.values.empty() : std::ranges::count(wanted, spell(other)) > 0);
}

std::string explain_bad_path(const fs::path& path) {
  if (path == "-" || access(path.c_str(), R_OK) == 0) return "";
  const std::string shown = printable(path.native());
  if (errno == EACCES) return cat(shown, " cannot be read: permission denied.");

  std::error_code ignored;
  fs::path missing = path;
  while (missing.has_parent_path() && !fs::exists(missing.parent_path(), ignored) &&
         missing != missing.parent_path()) {
    missing = missing.parent_path();
  }
  std::vector<std::string> siblings;
  for (const auto& sibling : fs::directory_iterator(missing.parent_path() / ".", ignored)) {
    // Without its dots, which did_you_mean would take for sections.
    siblings.push_back(sibling.path().filename());
    if (siblings.size() == 2000) break;
  }
  std::erase_if(siblings, [&](const std::string& name) {
    return did_you_mean(split(missing.filename().native(), '.')[0], {split(name, '.')[0]}).empty();
  });
  std::ranges::sort(siblings);
  for (std::string& name : siblings) name = quote(name);
  return cat(shown, " does not exist",
             missing == path ? "." : cat(": there is no folder ", printable(missing.native()), '.'),
             siblings.empty() ? "" : cat(" Did you mean ", join(siblings, " or ", 3), '?'));
}

bool names_files(const Setting& setting, const std::string& written, const fs::path& resolved) {
  if (setting.may_be_text && is_on_hub(written)) return false;
  std::error_code ignored;
  if (may_be_stored_model(setting, written)) return fs::exists(resolved, ignored);
  return !setting.may_be_text || written.find_first_of("/*?@") != std::string::npos ||
         (fs::exists(resolved, ignored) && (!setting.is_list || !fs::is_directory(resolved, ignored)));
}

std::string explain_bad_path(const Setting& setting, const std::string& value) {
  if (may_be_stored_model(setting, value)) return "";
  const bool is_pattern = value.find_first_of("*?@") != std::string::npos;
  return setting.may_be_text && (is_pattern || is_on_hub(value) || value.find('/') == std::string::npos)
             ? ""
             : explain_bad_path(value);
}

std::string explain_expansion(const Origin& origin) {
  return origin.unexpanded.empty() ? "" : cat(" It comes from ", printable(origin.unexpanded), '.');
}

SettingsBuilder::SettingsBuilder(const std::vector<Setting>& declared, Problems& problems)
    : _problems(problems) {
  for (const Setting& setting : declared) {
    if (find(setting.key) != nullptr) {
      throw std::logic_error(cat("the setting ", setting.key, " is declared twice"));
    }
    try {
      _entries.push_back({setting, checked_values(setting, {.values = {setting.default_value}}), {}});
    } catch (const InputError& error) {
      throw std::logic_error(cat("the default of ", setting.key, " is wrong: ", error.what()));
    }
  }
}

SettingsBuilder::SettingsBuilder(const Settings& base, Problems& problems)
    : _entries(base.entries()), _problems(problems) {
  for (const Settings::Entry& entry : _entries) _layer = std::max(_layer, entry.origin.layer);
}

void SettingsBuilder::alias(const std::string& spelling, const std::string& key) {
  _aliases[spelling] = key;
}

void SettingsBuilder::refuse(const std::string& key, const std::string& reason) {
  _refusals[key] = reason;
}

void SettingsBuilder::alternatives(std::vector<std::string> keys) {
  _groups.push_back({std::move(keys), true});
}

void SettingsBuilder::replaces_preset(std::vector<std::string> keys) {
  _groups.push_back({std::move(keys), false});
}

Settings::Entry* SettingsBuilder::find(const std::string& key) {
  const auto found =
      std::ranges::find_if(_entries, [&](const auto& entry) { return entry.setting.key == key; });
  return found == _entries.end() ? nullptr : &*found;
}

void SettingsBuilder::apply(const Assignments& layer) {
  ++_layer;
  for (const Assignment& assignment : layer) {
    const auto alias = _aliases.find(assignment.key);
    const std::string& key = alias == _aliases.end() ? assignment.key : alias->second;
    Settings::Entry* entry = find(key);
    try {
      if (const auto refusal = _refusals.find(key);
          refusal != _refusals.end() && assignment.origin.is_users()) {
        throw InputError(refusal->second);
      }
      if (entry == nullptr) {
        if (const std::string why = explain_unknown(assignment); !why.empty()) throw InputError(why);
      } else if (assignment.values.empty() && assignment.origin.kind == Origin::Kind::Flag) {
        throw InputError("has no value.");
      } else if (assignment.is_broken) {
        _mistaken.insert(key);
      } else {
        assign(*entry, assignment);
      }
    } catch (const InputError& error) {
      _mistaken.insert(key);
      _problems.add(cat(assignment.locate(), ": ", error.what()));
    }
  }
}

void SettingsBuilder::assign(Settings::Entry& entry, const Assignment& assignment) {
  const std::vector<std::string> values = checked_values(entry.setting, assignment);
  if (entry.origin.layer != _layer) {
    entry.values.clear();
  } else if (!entry.setting.is_list || assignment.origin.kind != Origin::Kind::Flag) {
    throw InputError(
        cat("given twice, first as ", quote(spell(entry)), " (", entry.origin.place, "). Keep one."));
  }
  entry.values.insert(entry.values.end(), values.begin(), values.end());
  entry.origin = assignment.origin;
  entry.origin.layer = _layer;
  if (!entry.values.empty()) clear_rivals(entry);
}

void SettingsBuilder::clear_rivals(const Settings::Entry& entry) {
  for (const Group& group : _groups) {
    if (std::ranges::count(group.keys, entry.setting.key) == 0) continue;
    for (const std::string& key : group.keys) {
      Settings::Entry* rival = find(key);
      if (rival == nullptr || rival == &entry || rival->values.empty()) continue;
      if (rival->origin.layer == _layer) {
        if (group.is_exclusive) throw InputError(cat("cannot be given together with ", key, ". Keep one."));
      } else if (group.is_exclusive || rival->origin.kind <= Origin::Kind::Preset) {
        rival->values.clear();
        rival->origin = {Origin::Kind::Default, "cleared by " + entry.setting.key};
      }
    }
  }
}

std::string SettingsBuilder::explain_unknown(const Assignment& assignment) const {
  std::vector<std::string> keys;
  std::vector<std::string> inside;
  for (const Settings::Entry& entry : _entries) {
    const std::string& key = entry.setting.key;
    if (key.starts_with(assignment.key + '.')) inside.push_back(key);
    if (!_refusals.contains(key)) keys.push_back(key);
  }
  if (!inside.empty()) {
    if (assignment.values.empty() && assignment.origin.kind != Origin::Kind::Flag) {
      return "";  // A section with every line commented out.
    }
    return cat("this is a section, not a setting. It holds ", join(inside, ", ", 4), '.');
  }
  for (const auto& [spelling, key] : _aliases) {
    if (!_refusals.contains(key)) keys.push_back(spelling);
  }
  const std::string suggestion = did_you_mean(assignment.key, keys);
  return "no such setting." + (suggestion.empty() ? " 'zoo info NAME' lists them." : suggestion);
}

void SettingsBuilder::check_effect(const Settings& settings, const Settings::Entry& entry) {
  const Setting& setting = entry.setting;
  if (is_in_force(settings, setting) || is_mistaken(setting.condition_key)) return;
  const Settings::Entry& other = settings.entry(setting.condition_key);
  const std::string message = cat(settings.locate(setting.key), ": has no effect while ",
                                  setting.condition_key, " is ", spell(other));
  if (other.origin.layer > entry.origin.layer) {
    warn(message);  // The user overrode a file that was right as it stood.
  } else {
    _problems.add(cat(message, ". Remove it, or set ", setting.condition_key,
                      setting.condition_values.empty() ? "" : " to ", join(setting.condition_values, " or "),
                      '.'));
  }
}

Settings SettingsBuilder::finish() {
  Settings settings = peek();
  for (const Settings::Entry& entry : settings.entries()) {
    if (!entry.origin.is_users()) continue;
    check_effect(settings, entry);
    // A run-time flag's folder is made when it is needed.
    if (entry.setting.type != Setting::Type::Path || entry.setting.scope == Scope::Command) continue;
    for (const std::string& path : entry.values) {
      const std::string why = explain_bad_path(entry.setting, path);
      if (why.empty()) continue;
      _mistaken.insert(entry.setting.key);
      _problems.add(cat(settings.locate(entry.setting.key), ": ", why, explain_expansion(entry.origin)));
    }
  }
  return settings;
}

}  // namespace zoo
