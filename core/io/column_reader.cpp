#include "zoo/column_reader.h"

#include <dlfcn.h>

#include "core/io/arrow/library.h"
#include "zoo/companion.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

const ParquetLibrary& load_library() {
  const void* const table = load_companion("zoo_parquet");
  if (table == nullptr) {
    throw InputError(cat("this zoo cannot read Parquet or Arrow (", dlerror(), "). Use CSV."));
  }
  return *static_cast<const ParquetLibrary*>(table);
}

const ParquetLibrary& parquet_library() {
  static const ParquetLibrary& library = load_library();
  return library;
}

}  // namespace

std::unique_ptr<ColumnReader> open_parquet(const InputFile& file, NestedColumns nested) {
  return parquet_library().open_parquet(file, nested);
}

std::unique_ptr<ColumnReader> open_arrow(const InputFile& file) {
  return parquet_library().open_arrow(file);
}

}  // namespace zoo
