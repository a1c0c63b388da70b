#pragma once

#include <optional>

#include "plugins/tabular/decisions/decisions.h"
#include "plugins/tabular/schema.h"
#include "plugins/tabular/settings.h"
#include "plugins/tabular/table/source.h"

namespace zoo::tabular {

/// A model's schema, with what this command's settings say about tables.
struct Setup : TableSettings {
  Setup(const Context& context, Schema learnt);

  /// The same with other columns, for an ensemble.
  Setup with_columns(std::vector<Column> columns) const;
  Setup with_calibration(std::shared_ptr<const Calibration> calibration) const;

  /// Those of the schema's numeric columns that `data.neutral` names, each once.
  std::vector<std::size_t> exposed_columns() const;

  Schema schema;
  Decisions decisions;
  TableOptions table;
  bool needs_ids;  ///< A file may lack the ids that only the saved model names.
  bool needs_group;
  bool names_positive;  ///< Or it is the rare class.
  bool holds_out;       ///< Validation takes some of the training rows.
  bool is_strict;       ///< See Schema.
  std::optional<std::string> row_weight;
  std::optional<std::string> time;
  std::optional<double> quantile;                  ///< Its level, if the model predicts one.
  std::vector<std::vector<double>> class_weights;  ///< [targets][classes], or none.
  std::int64_t representation_width = 0;           ///< What a model without targets predicts instead.
};

/// How to read tables before there is a schema of their own. `known` is that of a trained model, or null.
TableOptions table_options(const Context& context, const Schema* known);

}  // namespace zoo::tabular
