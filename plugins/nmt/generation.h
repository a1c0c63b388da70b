#pragma once

#include "zoo/family.h"
#include "zoo/vocabulary.h"

namespace zoo::nmt {

/// What a pretrained model says of decoding, beyond its `decode.*` settings.
struct Generation {
  struct Task {
    std::string prefix;
    SettingValues values;

    /// The task's values go above the model's, and below the user's, which a model that
    /// `is_trained_here` has saved.
    Settings laid_over(const Settings& settings, bool is_trained_here) const;
  };

  std::vector<Task> tasks;
  std::vector<std::vector<Token>> banned_phrases;
  std::vector<Token> opening;

  std::vector<std::string> prefixes() const;

  std::string to_asset() const;
  static Generation from_asset(std::string_view asset);
};

}  // namespace zoo::nmt
