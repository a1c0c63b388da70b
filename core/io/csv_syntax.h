#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace zoo {

/// Whether a quoted cell is still open at the end of `line`, given whether one was at its start.
bool ends_inside_quotes(std::string_view line, char separator, bool starts_inside);

/// Cuts a record into trimmed, unquoted cells, which point into `text` or `scratch`.
void split_cells(std::string_view text, char separator, std::vector<std::string_view>& cells,
                 std::string& scratch);

}  // namespace zoo
