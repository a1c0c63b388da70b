#pragma once

#include <string>

#include "zoo/records.h"
#include "zoo/table_reader.h"

namespace zoo {

// How TableReader reads InputFile::rows. Their cells then mean just what they would in a file.

TableFormat format_of_rows(const records::Batch& rows, const std::string& name, const TableHints& hints);

Record record_of_row(const records::Batch& rows, std::size_t row, const TableFormat& format);

/// Spells a real as its field asks.
void append_real(std::string& text, double number, int digits);

/// Where a table has decimal commas, 1.234 would be read as thousands. This makes it 1.2340.
void clarify_point(std::string& number);

}  // namespace zoo
