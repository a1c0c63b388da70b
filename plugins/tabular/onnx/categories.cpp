// ONNX can neither trim a string nor, without a locale that the machine may lack, change its letter case. So
// other spellings are found by regular expressions, and CategoryIndex is asked what each of those stands for.

#include "plugins/tabular/onnx/categories.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <numeric>
#include <optional>

#include "plugins/tabular/cells/spelling.h"
#include "plugins/tabular/cells/truth_words.h"
#include "plugins/tabular/onnx/operators.h"
#include "zoo/missing_words.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::tabular::onnx {
namespace {

/// Expressions in RE2's syntax, of which no two match one cell for different categories.
using Patterns = std::map<std::string, std::int64_t>;
using NumberCodes = std::map<double, std::int64_t>;

constexpr const char* outer_blanks = R"([\t\p{Zs}]*)";
constexpr const char* inner_blanks = R"([\t\n\p{Zs}]+)";
/// As in `spelling_key`, 12E3 is no number. Few digits, since reading one that overflows fails the run.
constexpr const char* decimal_pattern =
    R"([ \t]*[+-]?(?:\d{1,30}(?:[eE][+-]\d\d?)?|(?:\d{1,30}\.\d{0,30}|\.\d{1,30})(?:[eE][+-]?\d\d?)?)[ \t]*)";
constexpr const char* code_pattern = R"([ \t]*0\d+[ \t]*)";
/// Well within the memory that RE2 allows an expression.
constexpr std::size_t most_pattern_bytes = std::size_t{16} << 10U;

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 128; });
}

std::string escaped(std::string_view text, std::string_view blank = " ") {
  std::string pattern;
  for (const char c : text) {
    if (std::string_view(R"(\.+*?()|[]{}^$)").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c == ' ' ? blank : std::string_view(&c, 1);
  }
  return pattern;
}

/// With any blanks between its words, and perhaps a full stop.
std::string loose_pattern(const std::string& text) {
  const bool may_end_sentence = text.size() > 1 && text.find('.') == std::string::npos;
  return escaped(text, inner_blanks) + (may_end_sentence ? cat("(?:", outer_blanks, R"(\.)?)") : "");
}

Value matches(const Value& cells, const std::string& pattern) {
  return cells.graph->add({"RegexFullMatch", {cells}, {Attribute::text("pattern", pattern)}}, {Type::Bool});
}

/// The code of the pattern that each cell matches, or 0. There is an expression for each bit of the codes.
Value match_bits(const Value& cells, const Patterns& patterns, const char* flags) {
  std::map<std::uint64_t, std::vector<std::string>> alternatives;  // By bit, in pieces.
  for (const auto& [pattern, code] : patterns) {
    for (auto rest = static_cast<std::uint64_t>(code); rest != 0; rest -= std::bit_floor(rest)) {
      std::vector<std::string>& pieces = alternatives[std::bit_floor(rest)];
      if (pieces.empty() || pieces.back().size() + pattern.size() > most_pattern_bytes) {
        pieces.push_back(pattern);
      } else {
        pieces.back() += '|' + pattern;
      }
    }
  }
  Value codes = constant(*cells.graph, Type::Int64, 0.0);
  for (const auto& [bit, pieces] : alternatives) {
    const auto match = [&](const std::string& piece) {
      return matches(cells, cat(flags, outer_blanks, "(?:", piece, ')', outer_blanks));
    };
    Value is_set = match(pieces[0]);
    for (const std::string& piece : std::span(pieces).subspan(1)) is_set = call("Or", {is_set, match(piece)});
    codes = codes + (cast(is_set, Type::Int64) * static_cast<double>(bit));
  }
  return codes;
}

/// The other ways to write a column's categories.
class Respellings {
 public:
  Respellings(const std::vector<std::string>& categories, const TableFormat& format)
      : _index(categories), _format(format) {
    for (std::int64_t code = 0; const std::string& category : categories) {
      ++code;
      if (add_words(category) != code && add_number(category) != code) _verbatim[escaped(category)] = code;
    }
    for (const auto& [yes, no] : truth_words) {
      add_synonym(yes);
      add_synonym(no);
    }
    for (const std::string_view word : missing_words) add_synonym(word);
    for (const std::string& word : format.missing) {
      add_number(word);
      if (const std::int64_t code = code_of(word); code != 0) _verbatim[escaped(word)] = code;
    }
  }

  Value find(const Value& cells) const {
    std::vector<Value> attempts;  // Each category is in one of the tables, so there is at least one.
    if (!_verbatim.empty()) attempts.push_back(match_bits(cells, _verbatim, ""));
    if (!_decimals.empty() || !_padded.empty()) attempts.push_back(find_numbers(cells));
    if (!_words.empty()) attempts.push_back(match_bits(cells, _words, "(?i)"));
    Value codes = attempts.at(0);
    for (const Value& next : std::span(attempts).subspan(1)) codes = where(is_equal(codes, 0.0), next, codes);
    return codes;
  }

 private:
  std::int64_t code_of(std::string_view cell) const {
    const std::optional<std::size_t> category = _index.find(cell, _format);
    return category ? static_cast<std::int64_t>(*category) + 1 : 0;
  }

  /// These two return the code that the text now gets if it has blanks around it. A blank also keeps the
  /// index from answering with a category as it is written.
  std::int64_t add_words(const std::string& text) {
    const std::string key = spelling_key(text, _plain);
    const bool is_words = !key.starts_with('\t') && !is_code(key) && spelling_key(key, _plain) == key;
    const std::int64_t code = is_words ? code_of(key + ' ') : 0;
    if (code == 0) return 0;
    _keys.insert(key);
    _words[loose_pattern(key)] = code;
    if (!is_ascii(text)) {
      _words[loose_pattern(text)] = code;
      _words[loose_pattern(decomposed(key))] = code;
    }
    return code;
  }

  std::int64_t add_number(const std::string& text) {
    const NumericCell number = _plain.number(text);
    if (!number.is_usable() || std::abs(number.value) >= 0x1p53) return 0;
    const double value = number.value + 0.0;
    std::array<char, 32> digits{};
    const std::string shortest(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
    const std::string whole = std::to_string(static_cast<std::int64_t>(value));
    const bool may_be_padded = value >= 0 && value == std::floor(value);
    const std::int64_t decimal = code_of(' ' + shortest);
    const std::int64_t padded = may_be_padded ? code_of(std::string(20, '0') + whole) : 0;
    if (decimal != 0) _decimals[value] = decimal;
    if (padded != 0) _padded[value] = padded;
    if (is_code(text)) return text.size() <= 30 ? padded : 0;
    return text == shortest || text == whole ? decimal : 0;
  }

  void add_synonym(std::string_view word) {
    const std::int64_t code = code_of(word);
    if (code != 0 && !_keys.contains(word)) _words[escaped(word)] = code;
  }

  Value find_numbers(const Value& cells) const {
    const Value numbers =
        cast(where(matches(cells, decimal_pattern), cells, cells.graph->add_strings({"NaN"})), Type::Double);
    Value decimal = look_up(numbers, _decimals, 0);
    if (_padded == _decimals) return decimal;
    return where(matches(cells, code_pattern), look_up(numbers, _padded, 0), decimal);
  }

  CategoryIndex _index;
  const TableFormat& _format;
  TableFormat _plain{.decimal_mark = DecimalMark::Point};
  Patterns _verbatim;  // Those that the other tables would miss, or take for another category.
  NumberCodes _decimals;
  NumberCodes _padded;  // For digits behind zeros.
  Patterns _words;      // In any letter case.
  std::set<std::string, std::less<>> _keys;
};

}  // namespace

Value find_categories(const Value& cells, const std::vector<std::string>& categories,
                      const TableFormat& format) {
  Graph& graph = *cells.graph;
  Indices codes(categories.size());
  std::iota(codes.begin(), codes.end(), 1);
  const Value as_written =
      graph.add({"LabelEncoder",
                 {cells},
                 {Attribute::texts("keys_strings", {categories.begin(), categories.end()}),
                  Attribute::integers("values_int64s", codes), Attribute::integer("default_int64", 0)},
                 ml_domain},
                {Type::Int64});
  // Only the other cells pay for the expressions.
  const Value others = call(
      "Squeeze", {graph.add({"NonZero", {is_equal(as_written, 0.0)}}, {Type::Int64}), constant(graph, {0})});
  return call("ScatterElements",
              {as_written, others, Respellings(categories, format).find(gather(cells, others))});
}

}  // namespace zoo::tabular::onnx
