#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "core/predict/pipeline.h"
#include "core/predict/source_output.h"
#include "tools/api/models.h"

namespace zoo::api {

struct PredictionOutput {
  /// A file, or "-" for standard output. For a SourcePredictor also a folder, or a pattern such as
  /// subs/*.srt.
  fs::path path;
  bool as_json = false;
  Shard shard;
  Earlier earlier = Earlier::Reuse;
  std::string ending;  ///< The format of standard output, as ".srt". Empty for the usual one.
};

/// Loads the model, and writes its predictions for its recipe's `input.*`.
Predicted predict(Runtime& runtime, const SavedModel& saved, const PredictionOutput& output);

struct PredictedRecords {
  records::Batch results;
  std::optional<PartialResult> shortfall;
};

/// Keeps the predictions for the recipe's `input.*` in memory.
PredictedRecords predict(const Model& model);

/// Gives the next rows, or null at the end.
using RowStream = std::function<std::shared_ptr<const records::Batch>()>;

/// Predicts rows in memory, a part at a time. They are a table, or else have a column for each input.
/// `options` are this call's settings by key, and those of Predictor::open_with. One of those, `first_row`,
/// moves on with each part.
PredictedRecords predict(const Model& model, const RowStream& next_part, Fields options);

/// The schemas of that function's rows, going in and coming out.
Schemas row_schemas(const Model& model);

/// See Explanation. "-" is standard output, and the last two may be empty.
struct ExplanationFiles {
  fs::path report = "-";
  fs::path details;
  fs::path picture;
};

void explain(const Model& model, const ExplanationFiles& files, bool as_json);

}  // namespace zoo::api
