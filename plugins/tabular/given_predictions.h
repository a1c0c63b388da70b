#pragma once

#include "plugins/tabular/setup.h"
#include "zoo/task.h"

namespace zoo::tabular {

struct GivenTable {
  std::unique_ptr<Dataset> dataset;
  bool has_bounds = false;  ///< Its batches hold `lower` and `upper`.
};

/// See Task::load_predictions. `file` has a row for each row of the inputs, and the columns that zoo writes.
/// For one target, a lone column under any name will do: its values, its labels, or the probabilities of the
/// second class, or of the one in `data.positive`. Rows that out_of_fold.csv leaves empty are left out.
GivenTable load_given_predictions(const Inputs& inputs, const InputFile& file, const Setup& setup);

}  // namespace zoo::tabular
