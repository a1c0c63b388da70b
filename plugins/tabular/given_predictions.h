#pragma once

#include "plugins/tabular/setup.h"
#include "zoo/task.h"

namespace zoo::tabular {

/// See Task::load_predictions. `file` has a row for each row of the inputs, and the columns that zoo writes.
/// For one target, a lone column under any name will do: its values, its labels, or the probabilities of the
/// second class, or of the one in `data.positive`.
std::unique_ptr<Dataset> load_given_predictions(const Inputs& inputs, const InputFile& file,
                                                const Setup& setup);

}  // namespace zoo::tabular
