#pragma once

#include <memory>

#include "zoo/column_reader.h"

namespace zoo {

/// All that libzoo_parquet offers.
struct ParquetLibrary {
  std::unique_ptr<ColumnReader> (*open_parquet)(const InputFile& file, NestedColumns nested);
  std::unique_ptr<ColumnReader> (*open_arrow)(const InputFile& file);
};

}  // namespace zoo
