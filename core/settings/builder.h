#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/settings/assignments.h"

namespace zoo {

/// False while the setting's `only_with` condition does not hold.
bool is_in_force(const Settings& settings, const Setting& setting);

/// Lays sources of values over the declared defaults. Mistakes go to `problems`, and it carries on.
class SettingsBuilder {
 public:
  SettingsBuilder(const std::vector<Setting>& declared, Problems& problems);

  /// Goes on from values that are already checked.
  SettingsBuilder(const Settings& base, Problems& problems);

  void alias(const std::string& spelling, const std::string& key);

  /// A user who gives this key is told `reason`. The key need not be declared.
  void refuse(const std::string& key, const std::string& reason);

  /// At most one of these keys has a value: setting one clears what earlier layers gave the others.
  void alternatives(std::vector<std::string> keys);

  /// Several of these keys may have values, but a user's choice replaces all of the preset's.
  void replaces_preset(std::vector<std::string> keys);

  void apply(const Assignments& layer);

  /// The values so far.
  Settings peek() const { return Settings(_entries); }

  /// Also reports paths that lead nowhere and values that other values leave without effect.
  Settings finish();

  /// Whether a value given for `key` was reported as a mistake.
  bool is_mistaken(const std::string& key) const { return _mistaken.contains(key); }

 private:
  struct Group {
    std::vector<std::string> keys;
    bool is_exclusive;
  };

  Settings::Entry* find(const std::string& key);
  void assign(Settings::Entry& entry, const Assignment& assignment);
  void clear_rivals(const Settings::Entry& entry);
  std::string explain_unknown(const Assignment& assignment) const;
  void check_effect(const Settings& settings, const Settings::Entry& entry);

  std::vector<Settings::Entry> _entries;
  std::map<std::string, std::string> _aliases;
  std::map<std::string, std::string> _refusals;
  std::vector<Group> _groups;
  std::set<std::string> _mistaken;
  Problems& _problems;
  int _layer = 0;
};

inline bool is_on_hub(std::string_view model) {
  return model.starts_with("hf:");
}

/// A path as the user wrote it in a file whose folder is `base`.
std::string resolve_path(const std::string& text, const std::filesystem::path& base);

/// Why `path` cannot be read, with a suggestion; "" if it can.
std::string explain_bad_path(const std::filesystem::path& path);

/// Likewise, but a value that may be text is left to its reader.
std::string explain_bad_path(const Setting& setting, const std::string& value);

/// False for a value of a path setting that is text, and so must not be made absolute.
bool names_files(const Setting& setting, const std::string& written, const std::filesystem::path& resolved);

/// " It comes from ${DATA}/train." if the value held a variable.
std::string explain_expansion(const Origin& origin);

}  // namespace zoo
