#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "zoo/error.h"
#include "zoo/settings.h"

namespace zoo {

/// A value as it was written, before it is checked. Sections make dotted keys, and so do the items of a list
/// that holds lists or sections: "preprocess.0.op".
struct Assignment {
  std::string key;
  std::vector<std::string> values;
  bool is_sequence = false;  ///< Written as a list, so commas in the values are text.
  Origin origin;
  std::filesystem::path base;  ///< Where relative paths start.
  bool is_broken = false;      ///< Its mistake is already reported.
  bool is_imported = false;    ///< Made by ForeignSettings, so its key is zoo's.

  /// "run.yaml:12: train.max_step" or "--train.max_step", to start a message.
  std::string locate() const;
};

/// The user's files and flags, for a family to rewrite from another tool's spelling. What it leaves alone is
/// judged as zoo's own.
class ForeignSettings {
 public:
  /// `sources` are the files, then the flags; one for defaults is put before them. `model_name` is the one
  /// the user gave, or empty. `left_out` gets a line for each key that `leave_out` removes.
  ForeignSettings(std::vector<std::vector<Assignment>>& sources, std::string model_name, Problems& problems,
                  std::vector<std::string>& left_out);

  /// Whether this key was given, or any in the section of that name.
  bool has(const std::string& key) const;
  /// The names directly inside a section, in the order written.
  std::vector<std::string> children(const std::string& section) const;

  /// Removes the key, and returns its latest value unless that is null or broken.
  std::optional<Assignment> take(const std::string& key);
  /// Likewise, checked as `setting`, whose key is the foreign one. A bad value is reported and not returned.
  std::optional<Assignment> take(const Setting& setting);

  /// Where the first value leads. If that is nowhere, it says so and returns nothing.
  std::optional<std::filesystem::path> existing_path(const Assignment& given);

  /// Gives zoo's `key` a value, with the precedence and the place of `cause`.
  void set(const std::string& key, std::vector<std::string> values, const Assignment& cause);
  /// The same for a value that `cause` only implies, so that all that the user wrote wins over it.
  void set_default(const std::string& key, std::vector<std::string> values, Assignment cause);
  /// The latest value of zoo's `key`, whether the user or `set` gave it.
  std::optional<std::string> value_of(const std::string& key) const;
  /// For a value that means the same here.
  void rename(const std::string& foreign_key, const std::string& key);

  /// Removes a key or section that has no counterpart and whose loss changes no result. All are listed.
  void leave_out(const std::string& key, const std::string& reason);
  /// Removes a key or section, as a mistake.
  void refuse(const std::string& key, const std::string& reason);
  void refuse(const Assignment& given, const std::string& reason);
  /// Reports what is left in a section, suggesting the nearest of the keys that were asked for.
  void refuse_rest(const std::string& section, const std::string& tool);

  bool has_problems() const { return !_problems.empty(); }

  std::string model;              ///< The model to train.
  std::optional<Assignment> run;  ///< The run's folder, for want of -o.

 private:
  std::vector<Assignment> remove(const std::string& key, bool with_section);

  std::vector<std::vector<Assignment>>& _sources;
  Problems& _problems;
  std::vector<std::string>& _left_out;
  std::set<std::string> _known;
};

}  // namespace zoo
