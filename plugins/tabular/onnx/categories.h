#pragma once

#include <string>
#include <vector>

#include "plugins/tabular/onnx/value.h"
#include "zoo/table_reader.h"

namespace zoo::tabular::onnx {

/// CategoryIndex::find for strings [rows]: each one's category from 1, or 0 if it is unknown.
Value find_categories(const Value& cells, const std::vector<std::string>& categories,
                      const TableFormat& format);

}  // namespace zoo::tabular::onnx
