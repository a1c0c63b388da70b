#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "core/checkpoint/checkpoint.h"
#include "core/model/open_model.h"
#include "core/model/recipe.h"
#include "core/predict/shard.h"
#include "zoo/predictor.h"

namespace zoo {

class Model;

struct EvaluationResult {
  std::size_t examples = 0;
  Scores scores;
  std::map<std::string, std::string> signatures;  ///< Of the metrics that have one.
  Statements inputs;
};

struct [[nodiscard]] Predicted {
  std::int64_t items = 0;
  Statements inputs;
  std::optional<PartialResult> shortfall;  ///< To throw, once what was written is safe.
};

/// `--batch-size`, or the family's default.
std::size_t batch_size_of(const Recipe& recipe);

/// Scores a saved model on the recipe's `input.*`.
EvaluationResult evaluate_saved(const SavedModel& saved);

/// Scores a file of predictions for them instead. Without a checkpoint, the task is learnt from those inputs.
EvaluationResult evaluate_predictions(const Recipe& recipe, const Checkpoint* checkpoint,
                                      const InputFile& file);

/// Writes a saved model's predictions for the recipe's `input.*` to `output`; "-" is standard output.
Predicted predict_saved(const SavedModel& saved, const fs::path& output, bool as_json,
                        const Shard& shard = {});

/// Writes a report to standard output. Either path may be empty. See Explanation.
void explain_saved(const SavedModel& saved, const fs::path& details, const fs::path& picture, bool as_json);

/// Streams the inputs through a predictor of `model` into `writer`, in batches that fit in memory. `out`,
/// unless it is null, is flushed whenever results have been written.
Predicted predict(const Model& model, Predictor& predictor, const Inputs& inputs, std::size_t batch_size,
                  ResultWriter& writer, std::ostream* out, const Shard& shard = {});

/// The same, to a stream in the family's usual format. Returns the number of items.
std::int64_t predict(const Model& model, const Inputs& inputs, std::size_t batch_size, std::ostream& out);

}  // namespace zoo
