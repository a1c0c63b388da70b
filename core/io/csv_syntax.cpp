#include "core/io/csv_syntax.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/io/numbers.h"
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

/// A bit for each of eight bytes that equals `wanted`.
std::uint64_t matching_bytes(const char* bytes, char wanted) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t each_byte = 0x0101010101010101U;
  constexpr std::uint64_t low_bits = each_byte * 0x7F;
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  word ^= each_byte * static_cast<unsigned char>(wanted);
  const std::uint64_t top_bits = ~(((word & low_bits) + low_bits) | word | low_bits);
  return (top_bits * 0x0002040810204081U) >> 56U;
}

/// Finds the separators 64 bytes at a time, since a search per cell would mispredict at every cell's end.
void split_plain(std::string_view text, char separator, std::vector<std::string_view>& cells) {
  const char* start = text.data();
  for (std::size_t block = 0; block < text.size(); block += 64) {
    std::uint64_t found = 0;
    for (std::size_t word = 0; word < 64; word += 8) {
      found |= matching_bytes(text.data() + block + word, separator) << word;
    }
    for (; found != 0; found &= found - 1) {
      const char* end = text.data() + block + std::countr_zero(found);
      cells.emplace_back(start, end);
      start = end + 1;
    }
  }
  cells.emplace_back(start, text.data() + text.size());
}

/// Copies the cells to `storage` without their quotes.
void split_quoted(std::string_view text, char separator, std::vector<std::string_view>& cells,
                  char* storage) {
  for (std::size_t position = 0; position <= text.size(); ++position) {
    const char* const cell = storage;
    if (const std::size_t open = opening_quote(text, position); open != std::string_view::npos) {
      const std::size_t close = std::min(closing_quote(text, open + 1), text.size());
      for (std::size_t i = open + 1; i < close; i += text[i] == '"' ? 2 : 1) *storage++ = text[i];
      position = std::min(close + 1, text.size());
    }
    const std::size_t end = std::min(text.find(separator, position), text.size());
    storage += text.copy(storage, end - position, position);
    cells.emplace_back(cell, storage);
    position = end;
  }
}

/// False for most lines of numbers, which then need no trimming. A no-break space's bytes count too.
bool may_have_blanks(std::string_view text, char separator) {
  unsigned char found = 0;
  for (const char c : text) {
    found |= static_cast<unsigned char>(static_cast<signed char>(c) <= ' ' && c != separator);
  }
  return found != 0;
}

/// A lone sign and a signed number are only values.
bool is_formula(std::string_view text) {
  if (text.starts_with('\t') || text.starts_with('\r')) return true;
  text = trim(text);
  return text.size() > 1 && std::string_view("=+-@").find(text[0]) != std::string_view::npos &&
         !parse_plain_number(text);
}

/// Text that only looks marked is marked too, so that the mark can always be taken off.
bool needs_mark(std::string_view text) {
  return is_formula(text.substr(std::min(text.find_first_not_of('\''), text.size())));
}

}  // namespace

bool ends_inside_quotes(std::string_view line, char separator, bool starts_inside) {
  if (separator == typed_separator || line.find('"') == std::string_view::npos) return starts_inside;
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

bool has_text_after_quote(std::string_view line, char separator) {
  const std::size_t close = closing_quote(line, 0);
  const std::size_t next = close == std::string_view::npos ? close : line.find_first_not_of(' ', close + 1);
  return next != std::string_view::npos && line[next] != separator;
}

void split_cells(std::string_view text, char separator, Cells& cells) {
  cells.text.clear();
  cells.storage.assign(text).append(cell_overread, '\n');
  if (separator == typed_separator || text.find('"') == std::string_view::npos) {
    split_plain({cells.storage.data(), text.size()}, separator, cells.text);
  } else {
    split_quoted(text, separator, cells.text, cells.storage.data());
  }
  if (may_have_blanks(text, separator)) std::ranges::transform(cells.text, cells.text.begin(), trim);
}

std::string csv_cell(std::string_view text, char separator) {
  if (text.find_first_of(cat(separator, "\"\n\r")) == std::string_view::npos) return std::string(text);
  return cat('"', join(split(text, '"'), "\"\""), '"');
}

std::string spreadsheet_cell(std::string_view text, char separator) {
  return needs_mark(text) ? csv_cell(cat('\'', text), separator) : csv_cell(text, separator);
}

std::string_view from_spreadsheet(std::string_view cell) {
  return cell.starts_with('\'') && needs_mark(cell) ? cell.substr(1) : cell;
}

}  // namespace zoo
