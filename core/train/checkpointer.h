#pragma once

#include "core/base/clock.h"
#include "core/model/model.h"
#include "core/settings/declarations.h"
#include "core/train/progress.h"
#include "core/train/run_folder.h"

namespace zoo {

/// Decides when a run's checkpoints are written and which are kept. It saves the weights as they stand.
/// On a rank that does not write, it only keeps the same accounts.
class Checkpointer {
 public:
  /// `resumed` is the checkpoint that the run continues from, or null.
  Checkpointer(const RunFolder& folder, const Model& model, Monitor monitor, Progress& progress,
               Statements inputs, DataHashes hashes, const Checkpoint* resumed);

  const Statements& inputs() const { return _inputs; }

  bool is_save_due() const;
  /// How long the slowest save has taken.
  double save_seconds() const { return _save_seconds; }

  /// Writes last/; the one before it moves to checkpoints/. Until training has been validated, best/ follows.
  void save_last(const NamedTensors& trainer_state);
  bool has_last() const { return _last_step.has_value(); }
  std::int64_t last_step() const { return _last_step.value_or(0); }

  /// Writes best/ if `evaluation` beats it, or if nothing evaluated is there yet.
  void offer_best(const Evaluation& evaluation, const std::vector<std::string>& averaged = {});
  /// Writes best/ again with these scores. The model must hold its weights.
  void correct_best(const Scores& scores);
  const Evaluation& best() const { return _best; }
  bool best_is_average() const { return _best_is_average; }

  /// Keeps the weights if `trainer.average` wants them.
  void offer_for_average(const Evaluation& evaluation);
  /// What is kept for averaging and still sound.
  std::vector<Checkpoint> to_average() const;
  void save_average(const Evaluation& evaluation, const std::vector<std::string>& averaged);

 private:
  void save_model(const fs::path& target, const Evaluation& evaluation,
                  const std::vector<std::string>& averaged = {}, const fs::path& retired = {});
  bool is_on_schedule(std::int64_t step) const {
    return _settings.save_every_steps && step % *_settings.save_every_steps == 0;
  }
  fs::path place_for_last() const;
  fs::path set_aside_later_checkpoints() const;
  void remove_unwanted() const;

  const RunFolder& _folder;
  const Model& _model;
  Monitor _monitor;
  Progress& _progress;
  Statements _inputs;
  DataHashes _hashes;
  TrainerSettings _settings;

  std::optional<std::int64_t> _last_step;  // Absent while last/ is not this run's latest state.
  bool _keeps_last = true;  // False if it is only a precaution between the checkpoints that were asked for.
  std::vector<Evaluation> _needed_by_last;
  Evaluation _best;
  bool _best_is_average = false;
  Stopwatch _since_save;
  double _save_seconds = 0;
};

}  // namespace zoo
