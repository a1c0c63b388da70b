#pragma once

#include <memory>

#include "zoo/c_api.h"
#include "zoo/records.h"

namespace zoo::c_api {

/// Copies a record batch. Throws an InputError for one that is malformed, or has a type that no file could
/// spell.
std::shared_ptr<const records::Batch> import_rows(const ArrowSchema& schema, const ArrowArray& rows);

/// The same for a stream's next batch. Null at its end.
std::shared_ptr<const records::Batch> import_next_rows(ArrowArrayStream& stream);

/// As a struct. Texts, bytes and lists have Arrow's large types, with offsets of 64 bits.
void export_schema(const records::Schema& schema, ArrowSchema& out);

/// The array takes over the batch's buffers.
void export_rows(records::Batch rows, ArrowArray& out);

}  // namespace zoo::c_api
