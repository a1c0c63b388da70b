#pragma once

#include <map>
#include <string>

#include "tools/api/models.h"

namespace zoo::api {

struct EvaluationResult {
  std::size_t examples = 0;
  Scores scores;
  std::map<std::string, std::string> signatures;  ///< Of the metrics that have one.
  Statements inputs;

  Json json() const;
};

/// Scores a model on its recipe's `input.*`. No other session may use the model meanwhile. What it gets wrong
/// is written to `mistakes`, unless that is empty.
EvaluationResult evaluate(const Model& model, const fs::path& mistakes = {});

/// Scores a file of predictions for them instead. Without a checkpoint, the recipe's name stands for a model,
/// which is opened only if the family needs it, or else a task is learnt from those inputs.
EvaluationResult evaluate_predictions(const Recipe& recipe, const Checkpoint* checkpoint,
                                      const InputFile& file, const fs::path& mistakes);

}  // namespace zoo::api
