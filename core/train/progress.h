#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/checkpoint/checkpoint.h"
#include "core/train/health.h"
#include "core/train/holdout.h"
#include "core/train/sampler.h"

namespace zoo {

/// One validation.
struct Evaluation {
  std::int64_t step = -1;  ///< -1 before there was one.
  Scores scores;
};

/// Everything about a run, tensors apart, that resuming it needs: trainer.json.
struct Progress {
  std::int64_t step = 0;
  Cursor cursor;
  Health health;
  std::size_t train_examples = 0;
  std::size_t valid_examples = 0;
  std::vector<std::string> data_checksums;
  HoldoutRule holdout_rule = HoldoutRule::Format2;

  std::int64_t examples_seen = 0;
  double seconds = 0;           ///< Of all the commands that worked on the run.
  double training_seconds = 0;  ///< Of that, in updates.
  double time_done = 0;         ///< The share of the schedule that `trainer.max_time` has used up.
  double time_limit = 0;        ///< The `trainer.max_time` that this share refers to.

  bool is_validation_due = true;
  Evaluation start;
  Evaluation latest;
  Evaluation best;
  std::int64_t validations_since_best = 0;
  Scores baseline;
  std::vector<Evaluation> to_average;

  std::string arithmetic;  ///< The device, its bound, precision, threads and ranks: rounding depends on them.
  std::size_t memory_flag = 0;  ///< `--memory`, or 0 if it was left to the machine.
  std::size_t tensor_allowance = 0;
  double piece_limit = 0;
};

std::string serialize(const Progress& progress);
/// Of a checkpoint that can be resumed.
Progress read_progress(const Checkpoint& checkpoint);

}  // namespace zoo
