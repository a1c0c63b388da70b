#pragma once

#include <memory>

#include "plugins/tabular/schema.h"
#include "zoo/dataset.h"

namespace zoo::tabular {

/// Encodes labelled tables once. Its batches hold `features` [rows, features] and `target` [rows].
std::unique_ptr<Dataset> load_tables(const Inputs& inputs, const Schema& schema, const TableHints& hints,
                                     const std::filesystem::path& cache_dir);

}  // namespace zoo::tabular
