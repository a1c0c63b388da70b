#include "core/io/numbers.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <memory>
#include <string>

#include "zoo/text.h"

namespace zoo {
namespace {

using CellKind = NumericCell::Kind;

bool means_missing(std::string_view cell) {
  static constexpr auto words = std::to_array<std::string_view>(
      {"",        "?",     "-",     "--",     ".",       "na",     "n/a",   "n.a.",
       "nan",     "null",  "none",  "nil",    "missing", "<na>",   "#n/a",  "#div/0!",
       "#value!", "#num!", "#ref!", "#null!", "\\n",     "\u2013", "\u2014"});
  const auto same_letter = [](unsigned char a, unsigned char b) { return std::tolower(a) == b; };
  return std::ranges::any_of(words, [&](auto word) { return std::ranges::equal(cell, word, same_letter); });
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// Digits in groups of three behind a first group of one to three, as in 12,345,678.
bool is_grouped(std::string_view digits, char mark) {
  const std::size_t first = digits.find(mark);
  if (first == 0 || first > 3 || digits.front() == '0' || (digits.size() - first) % 4 != 0) return false;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const bool at_mark = i >= first && (i - first) % 4 == 0;
    if (at_mark ? digits[i] != mark : !is_digit(digits[i])) return false;
  }
  return true;
}

/// A cell without its sign, currency and per cent, and with all other group marks as '_'.
struct BareNumber {
  std::string digits;
  double factor = 1;

  explicit BareNumber(std::string_view cell) {
    const auto strip = [&](std::string_view affix, bool at_end) {
      if (!(at_end ? cell.ends_with(affix) : cell.starts_with(affix))) return false;
      cell = trim(cell.substr(at_end ? 0 : affix.size(), cell.size() - affix.size()));
      return true;
    };
    const auto strip_minus = [&] { return strip("-", false) || strip("\u2212", false); };
    bool negative = cell.ends_with(')') && strip("(", false) && strip(")", true);
    negative = negative || (!strip("+", false) && strip_minus());
    for (const std::string_view currency : {"$", "\u20AC", "\u00A3", "\u00A5"}) {
      if (strip(currency, false) || strip(currency, true)) break;
    }
    negative = negative || strip_minus() || strip("-", true);
    factor = (negative ? -1 : 1) * (strip("%", true) ? 0.01 : 1);

    while (!cell.empty()) {
      std::size_t length = 0;
      for (const std::string_view mark : {" ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"}) {
        if (cell.starts_with(mark)) length = mark.size();
      }
      digits += length > 0 ? '_' : cell.front();
      cell.remove_prefix(std::max<std::size_t>(length, 1));
    }
  }

  std::optional<double> read_with(char decimal_mark) const {
    if (digits.empty() || (!is_digit(digits.front()) && digits.front() != decimal_mark)) return std::nullopt;
    const std::size_t point = std::min(digits.find(decimal_mark), digits.size());
    std::string plain = digits.substr(0, point);
    for (const char mark : {decimal_mark == ',' ? '.' : ',', '_'}) {
      if (plain.find(mark) == std::string::npos) continue;
      if (!is_grouped(plain, mark)) return std::nullopt;
      std::erase(plain, mark);
    }
    if (point < digits.size()) plain += '.' + digits.substr(point + 1);
    const std::optional<double> value = parse_plain_number(plain);
    return value ? std::optional(*value * factor) : std::nullopt;
  }
};

NumericCell parse_untidy_number(std::string_view cell, DecimalMark decimal_mark) {
  if (means_missing(cell)) return {CellKind::Missing};
  if (cell.size() > 64 || std::ranges::none_of(cell, is_digit)) return {CellKind::Text};

  const BareNumber bare(cell);
  const std::optional<double> with_point = bare.read_with('.');
  const std::optional<double> with_comma = bare.read_with(',');
  if (with_point && with_comma) {
    const bool has_comma = cell.find(',') != std::string_view::npos;
    const bool is_in_doubt =
        decimal_mark == DecimalMark::Unknown || (decimal_mark == DecimalMark::LikelyPoint && has_comma);
    if (is_in_doubt && *with_point != *with_comma) return {CellKind::Ambiguous};
    return {CellKind::Number, decimal_mark == DecimalMark::Comma ? *with_comma : *with_point};
  }
  if (with_point) return {CellKind::Number, *with_point};
  return with_comma ? NumericCell{CellKind::Number, *with_comma} : NumericCell{CellKind::Text};
}

}  // namespace

std::optional<double> parse_plain_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

NumericCell parse_number(std::string_view cell, DecimalMark decimal_mark) {
  double value = 0;
  const char* const first = std::to_address(cell.begin());
  const char* const last = first + cell.size();
  const fast_float::parse_options options(fast_float::chars_format::general,
                                          decimal_mark == DecimalMark::Comma ? ',' : '.');
  const auto [end, error] = fast_float::from_chars_advanced(first, last, value, options);
  const bool may_be_thousands =
      decimal_mark == DecimalMark::Unknown && cell.size() > 4 && cell[cell.size() - 4] == '.';
  if (error != std::errc() || end != last || may_be_thousands) return parse_untidy_number(cell, decimal_mark);
  return {std::isnan(value) ? CellKind::Missing : CellKind::Number, value};
}

std::optional<char> decimal_mark_shown_by(std::string_view cell) {
  if (cell.size() > 64 || cell.find_first_of(".,") == std::string_view::npos) return std::nullopt;
  const BareNumber bare(cell);
  const bool reads_with_point = bare.read_with('.').has_value();
  if (reads_with_point == bare.read_with(',').has_value()) return std::nullopt;
  return reads_with_point ? '.' : ',';
}

}  // namespace zoo
