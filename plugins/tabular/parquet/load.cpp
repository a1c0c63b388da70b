#include <dlfcn.h>

#include "plugins/tabular/parquet/library.h"
#include "zoo/companion.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::tabular {
namespace {

const ParquetLibrary& load_library() {
  const void* const table = load_companion("zoo_parquet");
  if (table == nullptr) {
    throw InputError(cat("this zoo cannot read Parquet or Arrow (", dlerror(), "). Use CSV."));
  }
  return *static_cast<const ParquetLibrary*>(table);
}

}  // namespace

const ParquetLibrary& parquet_library() {
  static const ParquetLibrary& library = load_library();
  return library;
}

}  // namespace zoo::tabular
