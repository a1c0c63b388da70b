#include "core/io/csv_syntax.h"

#include "zoo/table_reader.h"
#include "zoo/text.h"

namespace zoo {
namespace {

/// A quote opens a cell only at its start; elsewhere it is text, as in 5" disk.
std::size_t opening_quote(std::string_view text, std::size_t cell_start) {
  const std::size_t first = text.find_first_not_of(' ', cell_start);
  return first != std::string_view::npos && text[first] == '"' ? first : std::string_view::npos;
}

std::size_t closing_quote(std::string_view text, std::size_t from) {
  std::size_t position = text.find('"', from);
  while (position != std::string_view::npos && text.substr(position + 1).starts_with('"')) {
    position = text.find('"', position + 2);
  }
  return position;
}

std::string_view trim_cell(std::string_view cell) {
  const auto is_ink = [](char c) { return static_cast<signed char>(c) > ' '; };
  return cell.empty() || (is_ink(cell.front()) && is_ink(cell.back())) ? cell : trim(cell);
}

void split_plain(std::string_view text, char separator, std::vector<std::string_view>& cells) {
  for (std::size_t start = 0;;) {
    const std::size_t end = text.find(separator, start);
    cells.push_back(trim_cell(text.substr(start, end - start)));
    if (end == std::string_view::npos) return;
    start = end + 1;
  }
}

}  // namespace

bool ends_inside_quotes(std::string_view line, char separator, bool starts_inside) {
  if (line.find('"') == std::string_view::npos) return starts_inside;
  bool inside = starts_inside;
  for (std::size_t position = 0;; ++position, inside = false) {
    if (const std::size_t open = inside ? std::string_view::npos : opening_quote(line, position);
        open != std::string_view::npos) {
      inside = true;
      position = open + 1;
    }
    if (inside) position = closing_quote(line, position);
    if (position == std::string_view::npos) return true;
    position = line.find(separator, position);
    if (position == std::string_view::npos) return false;
  }
}

void split_cells(std::string_view text, char separator, std::vector<std::string_view>& cells,
                 std::string& scratch) {
  cells.clear();
  if (text.find('"') == std::string_view::npos) {
    split_plain(text, separator, cells);
    return;
  }

  scratch.clear();
  scratch.reserve(text.size());  // So that it never moves under the cells.
  for (std::size_t position = 0; position <= text.size(); ++position) {
    const std::size_t cell_start = scratch.size();
    if (const std::size_t open = opening_quote(text, position); open != std::string_view::npos) {
      const std::size_t close = std::min(closing_quote(text, open + 1), text.size());
      for (std::size_t i = open + 1; i < close; i += text[i] == '"' ? 2 : 1) scratch += text[i];
      position = std::min(close + 1, text.size());
    }
    const std::size_t end = std::min(text.find(separator, position), text.size());
    scratch += text.substr(position, end - position);
    cells.push_back(trim_cell(std::string_view(scratch).substr(cell_start)));
    position = end;
  }
}

std::string csv_cell(std::string_view text, char separator) {
  if (text.find_first_of(cat(separator, "\"\n\r")) == std::string_view::npos) return std::string(text);
  return cat('"', join(split(text, '"'), "\"\""), '"');
}

}  // namespace zoo
