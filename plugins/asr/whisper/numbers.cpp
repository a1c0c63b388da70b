#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "plugins/asr/whisper/english.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

struct NumberWord {
  enum class Kind : std::uint8_t { Zero, Unit, Ten, Power, Sign, Currency, Percent, Joiner };

  Kind kind;
  std::string value;   ///< Digits; the zeros of a power; or a symbol.
  std::string ending;  ///< Of an ordinal or a plural, which closes the number.
};

using WordKind = NumberWord::Kind;

std::map<std::string, NumberWord> number_words() {
  std::map<std::string, NumberWord> words;
  const std::vector<std::string> units = split(
      "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
      "seventeen eighteen nineteen",
      ' ');
  const std::map<int, std::string> irregular{{1, "first"}, {2, "second"}, {3, "third"},
                                             {5, "fifth"}, {8, "eighth"}, {12, "twelfth"}};
  for (int number = 1; const std::string& name : units) {
    const std::string ordinal = irregular.contains(number) ? irregular.at(number) : name + "th";
    words[name] = {WordKind::Unit, cat(number)};
    words[name + (name == "six" ? "es" : "s")] = {WordKind::Unit, cat(number), "s"};
    words[ordinal] = {WordKind::Unit, cat(number++), ordinal.substr(ordinal.size() - 2)};
  }
  words["zeroth"] = {WordKind::Unit, "0", "th"};
  for (int number = 20;
       const std::string& stem : split("twent thirt fort fift sixt sevent eight ninet", ' ')) {
    for (const auto& [tail, ending] : {std::pair{"y", ""}, {"ies", "s"}, {"ieth", "th"}}) {
      words[stem + tail] = {WordKind::Ten, cat(number), ending};
    }
    number += 10;
  }
  for (std::size_t zeros = 0;
       const std::string& name : split("hundred thousand million billion trillion quadrillion quintillion "
                                       "sextillion septillion octillion nonillion decillion",
                                       ' ')) {
    for (const char* ending : {"", "s", "th"}) {
      words[name + ending] = {WordKind::Power, std::string(std::max<std::size_t>(zeros, 2), '0'), ending};
    }
    zeros += 3;
  }
  for (const auto& [name, symbol] :
       {std::pair{"pound", "\u00A3"}, {"euro", "\u20AC"}, {"dollar", "$"}, {"cent", "\u00A2"}}) {
    words[name] = words[cat(name, 's')] = {WordKind::Currency, symbol};
  }
  words["o"] = words["oh"] = words["zero"] = {WordKind::Zero, "0"};
  words["minus"] = words["negative"] = {WordKind::Sign, "-"};
  words["plus"] = words["positive"] = {WordKind::Sign, "+"};
  words["per"] = words["percent"] = {WordKind::Percent};
  words["and"] = words["double"] = words["triple"] = words["point"] = {WordKind::Joiner};
  return words;
}

const NumberWord* look_up_number(const std::string& word) {
  static const std::map<std::string, NumberWord> words = number_words();
  const auto found = words.find(word);
  return found == words.end() ? nullptr : &found->second;
}

bool is_plain(const std::string& word, std::initializer_list<WordKind> kinds) {
  const NumberWord* known = look_up_number(word);
  return known != nullptr && known->ending.empty() && std::ranges::count(kinds, known->kind) > 0;
}

bool is_in_digits(const std::string& word) {
  static const Pattern digits(R"(^[0-9]+(\.[0-9]+)?$)");
  return !digits.find_all(word).empty();
}

/// The digits of `number` times a power of ten, if that is a whole number.
std::optional<std::string> whole_digits(const std::string& number, const std::string& zeros = "") {
  const std::size_t point = std::min(number.find('.'), number.size());
  const std::string fraction = number.substr(std::min(point + 1, number.size())) + zeros;
  if (fraction.find_first_not_of('0', zeros.size()) != std::string::npos) return std::nullopt;
  const std::string digits = number.substr(0, point) + fraction.substr(0, zeros.size());
  const std::size_t first = digits.find_first_not_of('0');
  return first == std::string::npos ? "0" : digits.substr(first);
}

std::string add_digits(std::string a, std::string b) {
  if (a.size() < b.size()) std::swap(a, b);
  b.insert(0, a.size() - b.size(), '0');
  int carry = 0;
  for (std::size_t i = a.size(); i-- > 0; carry /= 10) {
    carry += a[i] - '0' + b[i] - '0';
    a[i] = static_cast<char>('0' + (carry % 10));
  }
  return carry > 0 ? '1' + a : a;
}

/// Takes words one by one, and keeps a number open for as long as they add to it.
class NumberWriter {
 public:
  /// True if it has used up `next` too.
  bool take(const std::string& before, const std::string& word, const std::string& next) {
    static const Pattern symbol("^[-+$\u00A2\u20AC\u00A3]");
    const std::string bare = symbol.replace(word, "");
    const NumberWord* known = look_up_number(word);
    if (is_in_digits(bare)) {
      take_digits(word, bare);
    } else if (known == nullptr) {
      pass(word);
    } else if (known->kind <= WordKind::Power) {
      known->kind == WordKind::Power ? multiply(known->value) : add(*known, before);
      if (!known->ending.empty()) emit(_open + known->ending);
    } else {
      return take_marker(*known, before, word, next);
    }
    return false;
  }

  std::vector<std::string> finish() && {
    close();
    return std::move(_written);
  }

 private:
  void emit(const std::string& text) {
    _written.push_back(std::exchange(_sign, "") + text);
    _open.clear();
    _is_spelt = false;
  }

  void close() {
    if (!_open.empty()) emit(_open);
  }

  void pass(const std::string& word) {
    close();
    emit(word);
  }

  void spell(const std::string& digits) {
    _open = (_open == "0" && !_is_spelt ? "" : _open) + digits;
    _is_spelt = true;
  }

  void take_digits(const std::string& word, const std::string& bare) {
    if (_open.ends_with('.')) {
      _open += word;
      return;
    }
    close();
    if (bare != word) _sign = word.substr(0, word.size() - bare.size());
    _open = whole_digits(bare).value_or(bare);
    _is_spelt = !whole_digits(bare);
  }

  void add(const NumberWord& word, const std::string& before) {
    const std::string& digits = word.value;
    const bool has_room = _open == "0" || _open.ends_with(std::string(digits.size(), '0'));
    if (word.kind == WordKind::Zero) {
      spell(digits);
    } else if (_open.empty()) {
      _open = digits;
    } else if (_is_spelt && digits.size() == 1 && is_plain(before, {WordKind::Ten})) {
      _open.back() = digits[0];
    } else if (!_is_spelt && has_room &&
               (word.kind == WordKind::Ten || !is_plain(before, {WordKind::Unit}))) {
      _open = add_digits(_open, digits);
    } else {
      _open += digits;
      _is_spelt = true;
    }
  }

  void multiply(const std::string& zeros) {
    if (!_open.empty() && !_is_spelt && _open != "0") {
      // Only what is below a thousand grows: "two million three hundred".
      const std::size_t low = _open.size() - std::min<std::size_t>(_open.size(), 3);
      _open = whole_digits(add_digits(_open.substr(0, low) + "000", _open.substr(low) + zeros)).value_or("");
      return;
    }
    const bool is_number = _open != "." && std::ranges::count(_open, '.') < 2 &&
                           _open.find_first_not_of("0123456789.") == std::string::npos;
    const std::optional<std::string> product =
        !_open.empty() && is_number ? whole_digits(_open, zeros) : std::nullopt;
    if (!product) close();
    _open = product.value_or('1' + zeros);
    _is_spelt = false;
  }

  bool take_marker(const NumberWord& known, const std::string& before, const std::string& word,
                   const std::string& next) {
    const bool leads_number = look_up_number(next) != nullptr || is_in_digits(next);
    if (known.kind == WordKind::Sign && leads_number) {
      close();
      _sign = known.value;
    } else if (known.kind == WordKind::Currency && !_open.empty()) {
      _sign = known.value;
      close();
    } else if (known.kind == WordKind::Percent && !_open.empty() && (word == "percent" || next == "cent")) {
      emit(_open + '%');
      return word == "per";
    } else if (word == "point" && leads_number) {
      if (is_plain(next, {WordKind::Zero, WordKind::Unit, WordKind::Ten}) || is_in_digits(next)) spell(".");
    } else if ((word == "double" || word == "triple") && is_plain(next, {WordKind::Zero, WordKind::Unit})) {
      for (int copies = word == "double" ? 2 : 3; copies > 0; --copies) spell(look_up_number(next)->value);
      return true;
    } else if (word != "and" || !leads_number || !is_plain(before, {WordKind::Power})) {
      pass(word);
    }
    return false;
  }

  std::vector<std::string> _written;
  std::string _sign;
  std::string _open;
  bool _is_spelt = false;  // Digit by digit, so that further words are appended and not added.
};

std::vector<std::string> words_for_numbers(const std::string& text) {
  static const Pattern join_of_kinds("(?<=[a-z])(?=[0-9])|(?<=[0-9])(?=[a-z])");
  static const Pattern ending(R"(([0-9])\s+(st|nd|rd|th|s)\b)");
  std::vector<std::string> words;
  for (const std::string& word :
       split(tidy(ending.replace(join_of_kinds.replace(text, " "), "${1}${2}")), ' ')) {
    const std::size_t count = words.size();
    const bool is_half =
        word == "half" && count > 2 && words[count - 1] == "a" && words[count - 2] == "and" &&
        is_plain(words[count - 3], {WordKind::Zero, WordKind::Unit, WordKind::Ten, WordKind::Power});
    if (is_half) {
      words[count - 2] = "point";
      words[count - 1] = "five";
    } else if (!word.empty()) {
      words.push_back(word);
    }
  }
  return words;
}

}  // namespace

std::string write_numbers(const std::string& text) {
  const std::vector<std::string> words = words_for_numbers(text);
  NumberWriter writer;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (writer.take(i > 0 ? words[i - 1] : "", words[i], i + 1 < words.size() ? words[i + 1] : "")) ++i;
  }
  static const Pattern one_cent_digit("([$\u20AC\u00A3][0-9]+ (?:and )?\u00A2)([0-9])\\b");
  static const Pattern with_cents("([$\u20AC\u00A3][0-9]+) (?:and )?\u00A2([0-9]{2})\\b");
  static const Pattern only_cents("[$\u20AC\u00A3]0.(?|0([0-9])|([0-9]{1,2}))\\b");
  static const Pattern lone_one(R"(\b1(s?)\b)");
  const std::string written = one_cent_digit.replace(join(std::move(writer).finish(), " "), "${1}0${2}");
  return lone_one.replace(only_cents.replace(with_cents.replace(written, "${1}.${2}"), "\u00A2${1}"),
                          "one${1}");
}

}  // namespace zoo::asr
