#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/setting_group.h"

namespace zoo::nmt {

/// How a term or a banned word is found in a text.
struct Matching {
  enum class Case : std::uint8_t {
    Capitals,  ///< A capital matches only itself, and a small letter either.
    Exact,
    Any,
  };

  Case letter_case = Case::Capitals;
  bool allows_ending = false;  ///< Its last word may go on.
};

/// What the user says about the wording of translations.
struct TermSettings {
  std::optional<std::string> patterns;
  std::optional<std::string> glossary;
  std::vector<std::string> glossary_languages;
  Matching matching;
  bool inflects = false;
  std::vector<std::string> banned;
  std::optional<std::string> target_prefix;
  double term_share = 0;  ///< Of the training pairs.

  void declare(const SettingBinder& bind);

  /// The target's prefix, tidy but for a blank at its end, which says that its last word is complete.
  std::string start() const;
};

/// Throws an InputError if `decode.patterns` is no regular expression.
std::optional<Pattern> own_placeholders(const Settings& settings);

/// Reports values that would have no effect.
void check_term_settings(const Settings& settings, Problems& problems);
/// Reports what only predicting has a use for.
void check_terms_in_training(const Settings& settings, Problems& problems);

}  // namespace zoo::nmt
