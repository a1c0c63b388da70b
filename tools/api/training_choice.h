#pragma once

#include "registry/catalogue.h"
#include "tools/api/train.h"

namespace zoo::api {

/// The model and the settings that a request to train or to tune names, in zoo's own spelling.
class TrainingChoice {
 public:
  /// It refers to all three, and adds mistakes to `problems`.
  TrainingChoice(const TrainRequest& request, const Catalogue& catalogue, Problems& problems);

  /// After a slip in the name it goes on with the model that was meant, to find the other mistakes too.
  const Preset& find_preset(const std::string& model) const;
  /// The preset's layers. What a YAML preset says of a model that it fine-tunes must win over that model's
  /// own settings, so it also goes to the front of `later`.
  std::vector<Assignments> start_from(const Preset& preset, std::vector<Assignments>& later) const;
  /// For `--demo`: the settings that train on what it writes.
  Assignments write_demo(const Family& family, const std::filesystem::path& folder) const;

  std::optional<std::string> name;
  std::vector<Assignments> users;           ///< Files, then flags.
  std::optional<std::string> imported_run;  ///< What another tool's config has for -o.
  bool has_unread_config = false;

 private:
  void add_config(const std::filesystem::path& file);
  void read_words();
  void import_settings();

  const TrainRequest& _asked;
  const Catalogue& _catalogue;
  Problems& _problems;
  bool _is_named_by_word = false;
};

}  // namespace zoo::api
