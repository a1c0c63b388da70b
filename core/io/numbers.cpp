#include "core/io/numbers.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <memory>
#include <string>

#include "zoo/missing_words.h"
#include "zoo/number_symbol.h"
#include "zoo/text.h"

namespace zoo {
namespace {

using CellKind = NumericCell::Kind;

bool means_missing(std::string_view cell) {
  const auto same_letter = [](unsigned char a, unsigned char b) { return std::tolower(a) == b; };
  return std::ranges::any_of(missing_words,
                             [&](auto word) { return std::ranges::equal(cell, word, same_letter); });
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Digits in groups of `size` behind a first group that may be shorter, as in 12,345,678.
bool is_grouped(std::string_view digits, char mark, std::size_t size = 3) {
  const std::size_t first = std::min(digits.find(mark), digits.size());
  if (first == 0 || first > size || digits.front() == '0' || (digits.size() - first) % (size + 1) != 0) {
    return false;
  }
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const bool at_mark = i >= first && (i - first) % (size + 1) == 0;
    if (at_mark ? digits[i] != mark : !is_digit(digits[i])) return false;
  }
  return true;
}

/// Lakhs and crores: 1,23,45,678.
bool is_grouped_as_in_india(std::string_view digits) {
  return digits.size() > 7 && digits[digits.size() - 4] == ',' &&
         is_grouped(digits.substr(0, digits.size() - 4), ',', 2);
}

/// A sign, with up to two letters for its country as in US$, or a common code or abbreviation.
bool is_currency(std::string_view word) {
  static constexpr auto signs = std::to_array<std::string_view>(
      {"$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "₫", "₱", "₦", "₴", "฿", "円", "元"});
  static constexpr auto names = std::to_array<std::string_view>(
      {"USD", "EUR", "GBP", "JPY", "CNY", "RMB", "CHF", "CAD", "AUD", "NZD", "INR", "BRL",
       "MXN", "ZAR", "SEK", "NOK", "DKK", "PLN", "CZK", "HUF", "RON", "RUB", "UAH", "TRY",
       "ILS", "AED", "SAR", "EGP", "NGN", "KES", "HKD", "SGD", "TWD", "KRW", "THB", "MYR",
       "IDR", "PHP", "VND", "PKR", "ARS", "CLP", "COP", "usd", "eur", "gbp", "chf", "kr",
       "Kr",  "zł",  "Kč",  "Fr",  "Rs",  "Rp",  "RM",  "TL",  "lei", "руб"});
  const auto is_sign = [&](std::string_view sign) {
    return word.ends_with(sign) && word.size() <= sign.size() + 2 &&
           std::ranges::all_of(word.substr(0, word.size() - sign.size()), is_letter);
  };
  return std::ranges::any_of(signs, is_sign) || std::ranges::count(names, word) > 0;
}

/// With one kind of digit, minus, blank and apostrophe, and no marks of direction.
std::string with_plain_marks(std::string_view cell) {
  static constexpr auto marks =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"\u2212", "-"},
                                                                    {"\u2010", "-"},
                                                                    {"\u2011", "-"},
                                                                    {"\u2012", "-"},
                                                                    {"\u2013", "-"},
                                                                    {"\u2014", "-"},
                                                                    {"\u00A0", " "},
                                                                    {"\u202F", " "},
                                                                    {"\u2009", " "},
                                                                    {"\u2019", "'"},
                                                                    {"\u200E", ""},
                                                                    {"\u200F", ""}});
  std::string plain;
  while (!cell.empty()) {
    if (cell.size() > 2 && cell.starts_with("\xEF\xBC") && static_cast<unsigned char>(cell[2]) <= 0x99) {
      plain += static_cast<char>(static_cast<unsigned char>(cell[2]) - 0x60);  // Full-width ! to 9.
      cell.remove_prefix(3);
      continue;
    }
    std::pair found(cell.substr(0, 1), cell.substr(0, 1));
    if (static_cast<unsigned char>(cell.front()) >= 0x80) {
      for (const auto& mark : marks) found = cell.starts_with(mark.first) ? mark : found;
    }
    plain += found.second;
    cell.remove_prefix(found.first.size());
  }
  return plain;
}

/// A cell without its sign, currency and per cent, and with blanks and apostrophes between digits as '_'.
struct BareNumber {
  static constexpr std::string_view word_ends = "0123456789 ()+-.,";

  std::string digits;
  double factor = 1;
  int signs = 0;
  std::string currency;  ///< The outermost, as the CAD of $5 CAD.

  explicit BareNumber(std::string_view cell) : digits(with_plain_marks(cell)) {
    for (const std::string_view no_cents : {",-", ".-"}) {  // 12,- and 12.--
      const std::size_t mark = digits.find(no_cents);
      if (mark == std::string::npos || mark == 0 || !is_digit(digits[mark - 1])) continue;
      const std::size_t end = std::min(digits.find_first_not_of('-', mark + 1), digits.size());
      if (!is_digit(digits[end])) digits.replace(mark + 1, end - mark - 1, "0");
    }
    std::string_view rest = trim(digits);
    while (!rest.empty() && (strip_mark(rest) || strip_last_word(rest) || strip_first_word(rest))) {
      rest = trim(rest);
    }
    const bool is_accountants_zero =
        rest.empty() && !currency.empty() && factor == -1 && cell.find('(') == std::string_view::npos;
    digits = signs > 1 ? "" : std::string(is_accountants_zero ? "0" : rest);
    if (is_accountants_zero) factor = 1;
    std::ranges::replace_if(digits, [](char c) { return c == ' ' || c == '\''; }, '_');
  }

  void add_sign(bool is_minus) {
    ++signs;
    if (is_minus) factor = -factor;
  }

  bool strip_mark(std::string_view& rest) {
    if (rest.starts_with('(') && rest.ends_with(')')) {
      add_sign(true);
      rest = rest.substr(1, rest.size() - 2);
    } else if (rest.starts_with('-') || rest.starts_with('+')) {
      add_sign(rest.starts_with('-'));
      rest.remove_prefix(1);
    } else if (rest.ends_with('-')) {
      add_sign(true);
      rest.remove_suffix(1);
    } else if (rest.ends_with('%') && std::abs(factor) == 1) {
      factor /= 100;
      rest.remove_suffix(1);
    } else {
      return false;
    }
    return true;
  }

  bool strip_last_word(std::string_view& rest) {
    const std::string_view undotted = rest.substr(0, rest.size() - (rest.ends_with('.') ? 1 : 0));
    const std::string_view word = undotted.substr(undotted.find_last_of(word_ends) + 1);
    if (word.empty()) return false;
    if (word == "CR" || word == "Cr" || word == "DR" || word == "Dr") {
      add_sign(word[0] == 'C');  // As in a ledger, where a credit is negative.
    } else if (is_currency(word)) {
      if (currency.empty()) currency = word;
    } else {
      return false;
    }
    rest = undotted.substr(0, undotted.size() - word.size());
    return true;
  }

  bool strip_first_word(std::string_view& rest) {
    const std::string_view word = rest.substr(0, rest.find_first_of(word_ends));
    if (word.empty() || !is_currency(word)) return false;
    std::string_view after = rest.substr(word.size());
    if (is_letter(word.back())) {
      // PHP5 and CAD-2 are names.
      if (after.find_first_of(" .,") == std::string_view::npos) return false;
      if (after.starts_with('.')) after.remove_prefix(1);
    }
    if (currency.empty()) currency = word;
    rest = after;
    return true;
  }

  std::optional<double> read_with(char decimal_mark) const {
    if (digits.empty() || (!is_digit(digits.front()) && digits.front() != decimal_mark)) return std::nullopt;
    const std::size_t point = std::min(digits.find(decimal_mark), digits.size());
    std::string plain = digits.substr(0, point);
    for (const char mark : {decimal_mark == ',' ? '.' : ',', '_'}) {
      if (plain.find(mark) == std::string::npos) continue;
      if (!is_grouped(plain, mark) && !is_grouped_as_in_india(plain)) return std::nullopt;
      std::erase(plain, mark);
    }
    if (point < digits.size()) plain += '.' + digits.substr(point + 1);
    const std::optional<double> value = parse_plain_number(plain);
    return value ? std::optional(*value * factor) : std::nullopt;
  }
};

bool has_english_currency(std::string_view cell) {
  const std::string_view front = cell.substr(0, cell.find_first_of("0123456789"));
  return std::ranges::any_of(std::array{"$", "£", "USD", "GBP"},
                             [&](const char* sign) { return front.find(sign) != std::string_view::npos; });
}

/// As in most hashes and serial numbers, which are then spared the search for a currency.
bool has_letter_among_digits(std::string_view cell) {
  while (!cell.empty() && !is_digit(cell.back())) cell.remove_suffix(1);
  return std::any_of(std::ranges::find_if(cell, is_digit), cell.end(),
                     [](char c) { return is_letter(c) && c != 'e' && c != 'E'; });
}

NumericCell parse_untidy_number(std::string_view cell, DecimalMark decimal_mark) {
  if (means_missing(cell)) return {CellKind::Missing};
  const bool may_be_zero =
      cell.size() <= 10 && cell.find_first_of("-\xE2") != std::string_view::npos;  // Any dash.
  if (cell.size() > 64 || (!may_be_zero && std::ranges::none_of(cell, is_digit) &&
                           cell.find("\xEF\xBC") == std::string_view::npos)) {
    return {CellKind::Text};
  }
  if (has_letter_among_digits(cell)) return {CellKind::Text};

  const BareNumber bare(cell);
  const std::optional<double> with_point = bare.read_with('.');
  const std::optional<double> with_comma = bare.read_with(',');
  if (with_point && with_comma) {
    const bool has_comma = cell.find(',') != std::string_view::npos;
    // Those who write $ or £ first group with commas.
    const bool is_in_doubt =
        decimal_mark == DecimalMark::Unknown ||
        (decimal_mark == DecimalMark::LikelyPoint && has_comma && !has_english_currency(cell));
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

std::string number_symbol(std::string_view cell) {
  if (std::ranges::all_of(cell, [](char c) { return c >= '\'' && c <= '9'; })) return "";
  const BareNumber bare(cell);
  return std::abs(bare.factor) == 1 ? bare.currency : "%";
}

std::optional<char> decimal_mark_shown_by(std::string_view cell) {
  if (cell.size() > 64 || cell.find_first_of(".,") == std::string_view::npos) return std::nullopt;
  const BareNumber bare(cell);
  const bool reads_with_point = bare.read_with('.').has_value();
  if (reads_with_point == bare.read_with(',').has_value()) return std::nullopt;
  return reads_with_point ? '.' : ',';
}

}  // namespace zoo
