#include "plugins/tabular/cells/spelling.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "plugins/tabular/cells/dates.h"
#include "plugins/tabular/cells/truth_words.h"

namespace zoo::tabular {
namespace {

/// Not for money, whose currency may be the point, nor for 12E3, which is likelier a part's name.
std::optional<std::string> number_key(std::string_view cell, const TableFormat& table) {
  const bool has_exponent = cell.find_first_of("eE") != std::string_view::npos;
  if (cell.find_first_not_of("0123456789+-., eE\u2212") != std::string_view::npos ||
      (has_exponent && cell.find_first_of("+-.") == std::string_view::npos)) {
    return std::nullopt;
  }
  const NumericCell number = table.number(cell);
  if (!number.is_usable() || std::abs(number.value) >= 0x1p53) {
    return std::nullopt;  // Longer codes would run together.
  }
  return '\t' + std::to_string(std::bit_cast<std::uint64_t>(number.value + 0.0));
}

/// Whether all values are yes or no, in however many ways. A lone letter needs its opposite: N, T and F are
/// not.
bool is_all_truths(const Counts& counts, const TableFormat& table) {
  std::map<bool, std::set<std::string>> letters;
  for (const auto& [text, rows] : counts) {
    if (table.number(text).kind == NumericCell::Kind::Missing) continue;
    const std::optional<bool> truth = truth_of(text);
    if (!truth) return false;
    std::set<std::string>& own = letters[*truth];
    if (text.size() == 1 && text[0] > '9') own.insert(fold(text));
  }
  return letters.size() == 2 &&
         (letters[true].size() == letters[false].size() || letters[true].size() + letters[false].size() == 1);
}

}  // namespace

bool is_code(std::string_view cell) {
  return has_leading_zero(cell) && cell.find_first_not_of("0123456789") == std::string_view::npos;
}

std::optional<bool> truth_of(std::string_view cell) {
  if (cell.size() > 9) return std::nullopt;
  const std::string word = fold(cell);
  for (const auto& [yes, no] : truth_words) {
    if (word == yes || word == no) return word == yes;
  }
  return std::nullopt;
}

std::string spelling_key(std::string_view cell, const TableFormat& table) {
  if (is_code(cell)) return std::string(cell);
  if (const std::optional<std::string> key = number_key(cell, table)) return *key;
  const bool may_be_iso = cell.size() >= 10 && cell[4] == '-' && cell[7] == '-';
  if (const auto moment = may_be_iso ? parse_moment(cell, DateOrder::Unknown) : std::nullopt) {
    return cat("\t@", std::hexfloat, moment->seconds);
  }
  const bool ends_sentence = cell.size() > 2 && cell.find('.') == cell.size() - 1;
  return fold(cell.substr(0, cell.size() - (ends_sentence ? 1 : 0)));
}

Counts merge_spellings(const std::string& column, const Counts& counts, const TableFormat& table) {
  struct Value {
    Counts::const_iterator commonest;
    std::int64_t rows = 0;
  };
  const bool are_truths = is_all_truths(counts, table);
  const bool has_words = std::ranges::any_of(
      counts, [&](const auto& value) { return table.number(value.first).kind == NumericCell::Kind::Text; });
  const auto key_of = [&](const std::string& text) {
    if (const std::optional<bool> truth = are_truths ? truth_of(text) : std::nullopt) return cat(*truth);
    // Among words, 3.1 and 3.10 are versions or sections.
    const NumericCell number = has_words ? table.number(text) : NumericCell();
    const bool is_name = number.is_usable() && number.value != std::floor(number.value);
    return is_name ? text : spelling_key(text, table);
  };
  std::map<std::string, Value> values;
  Tally twins;
  for (auto spelling = counts.begin(); spelling != counts.end(); ++spelling) {
    Value& value = values.try_emplace(key_of(spelling->first), Value{spelling}).first->second;
    if (value.rows > 0) {
      twins.add([&] { return cat(quote(spelling->first), " and ", quote(value.commonest->first)); });
    }
    if (spelling->second > value.commonest->second) value.commonest = spelling;
    value.rows += spelling->second;
  }
  // If nothing else tells the rows apart, the letter case is the value, as in the genotypes AA, Aa and aa.
  if (values.size() == 1 && counts.size() > 2) return counts;
  twins.report("column " + quote(column), "read as another that differs only in spelling (data.spelling)",
               "value", Severity::Info);
  Counts merged;
  for (const auto& [key, value] : values) merged.emplace(value.commonest->first, value.rows);
  return merged;
}

CategoryIndex::CategoryIndex(const std::vector<std::string>& categories) {
  const TableFormat plain{.decimal_mark = DecimalMark::Point};
  const auto add = [](Index& index, const std::string& key, std::size_t category) {
    if (!index.emplace(key, category).second) index[key].reset();
  };
  std::size_t truths = 0;
  std::size_t others = 0;
  for (std::size_t i = 0; i < categories.size(); ++i) {
    const std::string& category = categories[i];
    _exact.emplace(category, i);
    _loose.emplace(spelling_key(category, plain), i);
    if (const auto key = number_key(category, plain)) add(_unpadded, *key, i);
    if (plain.number(category).kind == NumericCell::Kind::Missing) {
      _missing = _missing.value_or(i);
    } else if (const std::optional<bool> truth = truth_of(category)) {
      _truths.emplace(*truth, i);
      ++truths;
    } else {
      ++others;
    }
  }
  // Beside other values, 1 or Y need not mean yes.
  const auto is_word = [&](const auto& truth) { return categories[truth.second].size() > 1; };
  if (truths > _truths.size() || (others > 0 && (truths < 2 || !std::ranges::all_of(_truths, is_word)))) {
    _truths.clear();
  }
}

std::optional<std::size_t> CategoryIndex::find_label(std::string_view cell, const TableFormat& table) const {
  if (_exact.empty()) return std::nullopt;
  if (const auto exact = _exact.find(cell); exact != _exact.end()) return exact->second;
  if (const auto loose = _loose.find(spelling_key(cell, table)); loose != _loose.end()) return loose->second;
  if (const auto code = _unpadded.find(number_key(cell, table).value_or("")); code != _unpadded.end()) {
    return code->second;
  }
  const std::optional<bool> truth = _truths.empty() ? std::nullopt : truth_of(cell);
  return truth && _truths.contains(*truth) ? std::optional(_truths.at(*truth)) : std::nullopt;
}

std::optional<std::size_t> CategoryIndex::find(std::string_view cell, const TableFormat& table) const {
  if (const std::optional<std::size_t> category = find_label(cell, table)) return category;
  return table.number(cell).kind == NumericCell::Kind::Missing ? _missing : std::nullopt;
}

}  // namespace zoo::tabular
