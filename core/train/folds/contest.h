#pragma once

#include <map>

#include "core/train/folds/fit.h"

namespace zoo {

/// A candidate, and what has become of it.
struct Entrant {
  static constexpr std::size_t all_examples = 1000;  ///< In place of a fold, for the refitted model.

  Candidate candidate;
  std::map<std::size_t, Fit> fits;  ///< By fold.
  double share = 1;                 ///< Of a fold's training examples, that it is given.
  std::string note;                 ///< Why it has less than all of them, or was left out.
};

/// All that a cross-validated run has done. Its last/ holds this, and no model.
struct Contest {
  std::vector<Entrant> entrants;
  std::vector<std::size_t> folds;  ///< Those that are trained.
  std::size_t most_held_out = 0;   ///< Of each one's examples, or 0 for all.

  bool is_complete(const Entrant& entrant) const;

  void save(CheckpointWriter& writer) const;
  static Contest load(const Checkpoint& checkpoint);
};

}  // namespace zoo
