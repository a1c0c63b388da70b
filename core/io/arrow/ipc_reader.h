#pragma once

#include <memory>

#include "zoo/column_reader.h"

namespace zoo {

/// Arrow's own format, as a file (Feather) or a stream. Its record batches are the groups.
std::unique_ptr<ColumnReader> open_ipc(const InputFile& file);

}  // namespace zoo
