#pragma once

#include "core/model/model.h"
#include "core/train/data.h"
#include "core/train/training.h"

namespace zoo {

/// A run with `trainer.folds`: it trains each candidate on each fold, selects an ensemble by the out-of-fold
/// predictions, and saves that as one model. `model` has the run's recipe and assets, and is not trained.
/// `data.valid` may be empty; it only scores the result.
TrainingResult cross_validate(const TrainingJob& job, const std::shared_ptr<Model>& model,
                              const TrainingData& data);

}  // namespace zoo
