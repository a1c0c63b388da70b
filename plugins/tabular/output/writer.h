#pragma once

#include <array>
#include <memory>

#include "plugins/tabular/encoder.h"
#include "plugins/tabular/insight/drift.h"
#include "plugins/tabular/setup.h"
#include "zoo/predictor.h"

namespace zoo::tabular {

/// The result of consecutive rows.
struct Estimates {
  std::size_t rows = 0;
  std::vector<double> values;       ///< [rows, outputs]: each target's value, or its classes' probabilities.
  std::vector<std::string> ids;     ///< [rows, id columns]
  std::vector<std::string> groups;  ///< These two only if the predictions are neutralised.
  std::vector<float> exposures;
  std::string file;
  Notes notes;
  std::vector<std::size_t> text_ids;  ///< The id columns that their file declares as text.
  std::vector<double> bounds;         ///< [rows, targets, 2], with an interval.
  DriftSample sample;
};

/// "prediction", or with several targets "prediction_TARGET".
std::string prediction_column(const Schema& schema, const Target& target);
std::string probability_column(const Schema& schema, const Target& target, const std::string& label);
/// "lower" and "upper", likewise.
std::array<std::string, 2> bound_columns(const Schema& schema, const Target& target);

/// The columns of `data.id`, which start every line.
records::Schema id_fields(const Setup& setup);

/// Adds one row's cells of those.
void add_ids(const Estimates& estimates, std::size_t row, std::size_t id_count, records::Sink& sink);

records::Schema prediction_fields(const Setup& setup);

/// Adds one row's cells of those, but for the ids.
void add_answers(const Setup& setup, const Estimates& estimates, std::size_t row, records::Sink& sink);

/// Takes Estimates, and passes over empty results. It refers to both arguments.
std::unique_ptr<ResultWriter> make_recorder(const Setup& setup, records::Sink& sink);

}  // namespace zoo::tabular
