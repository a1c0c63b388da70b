#pragma once

#include "plugins/asr/audio.h"
#include "plugins/asr/features.h"
#include "plugins/asr/spelling.h"
#include "zoo/family.h"
#include "zoo/task.h"

namespace zoo::asr {

/// A batch holds the packed "features" with their "frame_counts", and the packed "target" and "target_input"
/// with their "target_lengths". In evaluation those are only of the utterances that have a loss, if any has,
/// while the text "reference" and `recordings_in` cover all.
std::unique_ptr<Dataset> load_utterances(const Inputs& inputs, Purpose purpose, const Settings& settings,
                                         const std::shared_ptr<const Frontend>& frontend,
                                         const Spelling& spelling, const std::filesystem::path& cache_dir);

transformer::Sequences features_of(const Batch& batch);
transformer::Sequences targets_of(const Batch& batch);

struct BatchedRecording {
  Clip clip;
  double seconds = 0;        ///< 0 if there is nothing to hear.
  at::Tensor frames;         ///< Undefined if it has no loss.
  std::size_t sequence = 0;  ///< Of those frames, among the features.
};

std::vector<BatchedRecording> recordings_in(const Batch& batch);

}  // namespace zoo::asr
