#pragma once

#include <string_view>

#include "zoo/table_reader.h"

namespace zoo {

/// Between the cells of InputFile::rows. UTF-8 never has it.
inline constexpr char typed_separator = '\xFF';

/// This many bytes behind the start of any cell in Cells::storage can be read.
inline constexpr std::size_t cell_overread = 64;

/// Whether a quoted cell is still open at the end of `line`, given whether one was at its start.
bool ends_inside_quotes(std::string_view line, char separator, bool starts_inside);

/// For a line that starts inside a quoted cell: whether text follows the quote that closes it.
bool has_text_after_quote(std::string_view line, char separator);

void split_cells(std::string_view text, char separator, Cells& cells);

}  // namespace zoo
