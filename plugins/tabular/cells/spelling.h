#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "zoo/table_reader.h"

namespace zoo::tabular {

/// How often each text occurs.
using Counts = std::map<std::string, std::int64_t, std::less<>>;

/// Whether a zero stands before another digit, as in 007. One comparison, since every cell of a table is
/// asked.
inline bool has_leading_zero(std::string_view cell) {
  return cell.size() > 1 && static_cast<unsigned>(((cell[0] - '0') * 256) + (cell[1] - '0')) < 10;
}

/// Only digits, behind a leading zero.
bool is_code(std::string_view cell);

/// What True, yes, N, 1.0 and the like say.
std::optional<bool> truth_of(std::string_view cell);

/// The same for all letter cases and blanks of a text, with or without a full stop, and all spellings of a
/// number or a moment.
std::string spelling_key(std::string_view cell, const TableFormat& table);

/// Counts the spellings of each value under its commonest one, and logs that.
Counts merge_spellings(const std::string& column, const Counts& counts, const TableFormat& table);

/// Finds a category as written or, failing that, as another program would have spelt it.
class CategoryIndex {
 public:
  explicit CategoryIndex(const std::vector<std::string>& categories);

  std::optional<std::size_t> find(std::string_view cell, const TableFormat& table) const;
  /// Without taking one spelling of "missing" for another.
  std::optional<std::size_t> find_label(std::string_view cell, const TableFormat& table) const;

 private:
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
  };
  /// A key that several categories share finds none.
  using Index = std::unordered_map<std::string, std::optional<std::size_t>, Hash, std::equal_to<>>;

  Index _exact;
  Index _loose;
  Index _unpadded;  // Codes, as they are once a spreadsheet has dropped their zeros.
  std::optional<std::size_t> _missing;
  std::map<bool, std::size_t> _truths;
};

}  // namespace zoo::tabular
