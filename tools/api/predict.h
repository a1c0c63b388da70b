#pragma once

#include <memory>
#include <optional>

#include "core/predict/pipeline.h"
#include "tools/api/models.h"

namespace zoo::api {

/// Writes a model's predictions for its recipe's `input.*` to `output`; "-" is standard output.
Predicted predict(const Model& model, const fs::path& output, bool as_json, const Shard& shard = {});

struct PredictedRecords {
  records::Batch results;
  std::optional<PartialResult> shortfall;
};

/// Predicts rows in memory. They are a table, or else have a column for each input. `options` are this call's
/// settings by key, and those of Predictor::open_with.
PredictedRecords predict(const Model& model, const std::shared_ptr<const records::Batch>& rows,
                         Fields options);

/// The schemas of that function's rows, going in and coming out.
Schemas row_schemas(const Model& model);

/// Writes a report to standard output. Either path may be empty. See Explanation.
void explain(const Model& model, const fs::path& details, const fs::path& picture, bool as_json);

}  // namespace zoo::api
