#pragma once

#include "core/base/json.h"
#include "core/io/files.h"
#include "core/metrics/scores.h"
#include "zoo/family.h"

namespace zoo::tune {

struct Trial {
  std::string name;
  SettingValues values;        ///< Those that were drawn for it.
  std::vector<Scores> rounds;  ///< Its best by the end of each round that it ran.
  std::int64_t steps = 0;
  double seconds = 0;
  bool is_finished = false;
  std::string failure;

  fs::path config_in(const fs::path& folder) const { return folder / "configs" / (name + ".yaml"); }
};

/// The state of a search by successive halving: all that `--resume` needs.
struct Search {
  static constexpr const char* file_name = "search.json";
  /// One trial in so many goes on to the next round, which ends so many times as far into the run.
  static constexpr std::size_t cull = 3;

  /// A trial's next stretch of training.
  struct Stint {
    Trial* trial;
    std::size_t round;
  };

  std::size_t rounds = 1;
  std::vector<std::string> keys;
  Monitor monitor;
  std::vector<Trial> trials;

  static Search load(const fs::path& folder);
  void save(const fs::path& folder) const;

  /// The share of its run that a trial has done after this round.
  double share_after(std::size_t round) const;
  /// How many whole runs the search amounts to.
  double total_runs() const;
  /// Nothing once the search is over.
  std::optional<Stint> next();

  /// Those that got furthest first, and among them the best.
  std::vector<const Trial*> ranking() const;
  /// The ranking, under a header.
  std::vector<std::vector<std::string>> table() const;
  Json json() const;
};

}  // namespace zoo::tune
