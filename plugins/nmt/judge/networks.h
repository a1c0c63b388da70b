#pragma once

#include <memory>
#include <vector>

#include "models/transformer/encoder_decoder.h"
#include "plugins/nmt/judge/step_factory.h"
#include "zoo/task.h"

namespace zoo::nmt {

/// A model's network, or those of an ensemble, whose probabilities are averaged.
struct Networks {
  std::vector<std::shared_ptr<transformer::EncoderDecoder>> members;

  bool is_ensemble() const { return members.size() > 1; }

  StepFactory steps() const;
  /// Of a batch of pairs. An ensemble's has no smoothing, and no `token_correct`.
  ops::SequenceLoss loss(const Batch& batch, double smoothing) const;
};

}  // namespace zoo::nmt
