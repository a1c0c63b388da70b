#pragma once

#include <unicode/uscript.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "plugins/nmt/corpora/duplicates.h"
#include "plugins/nmt/parallel_text.h"
#include "zoo/setting_group.h"

namespace zoo::nmt {

struct CleaningSettings {
  std::size_t max_length = 0;
  double max_ratio = HUGE_VAL;
  std::vector<std::string> scripts;
  bool keeps_copies = false;
  bool keeps_duplicates = false;

  void declare(const SettingBinder& bind);
};

/// Judges the pairs of a corpus. They are shown to it twice, in the same order: to `learn`, and after
/// `end_learning` to `flaw_of`.
class CleaningRules {
 public:
  /// What can be told of a pair by itself.
  struct Traits {
    std::string_view flaw;  ///< If there is one, the rest may be missing.
    std::uint64_t hash = 0;
    std::array<UScriptCode, 2> scripts{};
    std::array<double, 2> extents{};
  };

  explicit CleaningRules(const Settings& settings);

  /// No pair may have this text on either side, whatever its case and punctuation.
  void exclude(std::string_view text);

  /// Any thread may call it.
  Traits traits_of(const LinePair& pair) const;

  void learn(const Traits& traits);
  void end_learning();
  /// The first reason to leave the next pair out, or nothing.
  std::string_view flaw_of(const Traits& traits);

 private:
  bool is_uneven(const Traits& traits) const;

  CleaningSettings _settings;
  std::unordered_set<std::uint64_t> _excluded;
  std::array<std::optional<UScriptCode>, 2> _scripts;  // Nothing admits any.
  std::array<std::map<UScriptCode, std::int64_t>, 2> _script_votes;
  double _sum_of_log_ratios = 0;
  std::int64_t _sound_pairs = 0;
  double _usual_ratio = 1;  // Of a target's extent to its source's.
  DuplicateFinder _finder;
  std::vector<bool> _is_duplicate;  // Among the pairs with no flaw of their own.
  std::size_t _judged = 0;
};

}  // namespace zoo::nmt
