#pragma once

#include <arrow/api.h>

#include <string>

#include "zoo/column_reader.h"

namespace zoo {

/// With its name, and whether it is of plain numbers.
ColumnReader::Column column_of(const arrow::Field& field);

void warn_of_nested(const std::string& file, const arrow::Field& field);

/// Fills `values`, with NaN for null, from an array of integers, floats or doubles.
void copy_numbers(const arrow::Array& array, std::vector<double>& values);

/// The values that an extension type stands for, and timestamps as text.
arrow::Result<std::shared_ptr<arrow::Array>> plain_array(std::shared_ptr<arrow::Array> array);

/// A cell of a plain array, as a CSV file has it. Bytes that are no text become hexadecimal.
void spell(const arrow::Array& array, std::int64_t row, std::string& text);

/// A cell of sixteen bytes.
void spell_uuid(const arrow::Array& array, std::int64_t row, std::string& text);

}  // namespace zoo
