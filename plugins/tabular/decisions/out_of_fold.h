#pragma once

#include <ostream>
#include <string>

#include "plugins/tabular/setup.h"
#include "zoo/task.h"

namespace zoo::tabular {

/// "fold", unless an id has that name.
std::string fold_column(const Setup& setup);

/// A line for each row of the tables in `held_out`, whose dataset is a TableDataset: its ids, what `zoo
/// predict` would write of its outputs, and its fold. A row without outputs has empty cells, and the fold 0,
/// which keeps readers from passing over its line.
void write_out_of_fold(const HeldOut& held_out, const Setup& setup, std::ostream& out);

}  // namespace zoo::tabular
