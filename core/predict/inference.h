#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "core/checkpoint/checkpoint.h"
#include "core/model/recipe.h"

namespace zoo {

class Model;

struct EvaluationResult {
  std::size_t examples = 0;
  Scores scores;
  std::map<std::string, std::string> signatures;  ///< Of the metrics that have one.
};

/// Scores a saved model on the recipe's `input.*`.
EvaluationResult evaluate_saved(const Recipe& recipe, const Checkpoint& checkpoint);

/// Writes a saved model's predictions for the recipe's `input.*` to `output`; "-" is standard output.
/// `extension` picks the format.
void predict_saved(const Recipe& recipe, const Checkpoint& checkpoint, const fs::path& output,
                   const std::string& extension);

/// Writes the mean of the models' weights as a checkpoint folder. `recipe` is the last one's.
void average_saved(const Recipe& recipe, const std::vector<Checkpoint>& checkpoints, const fs::path& output);

/// Streams the inputs through the model, in batches that fit in memory. Returns the number of items.
std::int64_t predict(const Model& model, const Inputs& inputs, std::size_t batch_size, std::ostream& out,
                     const std::string& extension = "");

}  // namespace zoo
