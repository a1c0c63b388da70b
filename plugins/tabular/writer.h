#pragma once

#include <memory>

#include "plugins/tabular/encoder.h"
#include "zoo/predictor.h"

namespace zoo::tabular {

/// The result of consecutive rows.
struct Estimates {
  std::vector<double> values;  ///< [rows, classes], or [rows] in regression.
  std::string file;
  Notes notes;
};

/// Writes Estimates as CSV, or as TSV or JSON Lines if `extension` says so. It passes over empty results.
std::unique_ptr<ResultWriter> make_writer(const Schema& schema, std::ostream& out,
                                          const std::string& extension);

}  // namespace zoo::tabular
