#pragma once

#include "core/train/progress.h"
#include "core/train/tensorboard.h"

namespace zoo {

/// A run's curves: metrics.jsonl, and the same figures for TensorBoard.
class History {
 public:
  static constexpr const char* file_name = "metrics.jsonl";

  /// Forgets what a killed run wrote after its checkpoint, since those steps are about to be taken again.
  History(const fs::path& run, const Progress& progress);

  /// `split` is "train" or "valid".
  void record(std::int64_t step, double epoch, const std::string& split, const Scores& figures) const;

 private:
  File _lines;
  EventFile _events;
};

}  // namespace zoo
