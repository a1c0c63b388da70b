#include "plugins/qe/flags.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <set>

#include "plugins/qe/line.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::qe {
namespace {

/// One text of the pair, taken apart.
struct Side {
  explicit Side(const FlaggedText& text);

  std::size_t subwords;
  std::multiset<std::string> placeholders;
  std::string arguments;  // Those of printf's that go by their order.
  std::string prose;      // Without placeholders, and in one letter case.
};

Side::Side(const FlaggedText& text) : subwords(text.subwords) {
  // printf's, those in braces, tags and addresses.
  static const Pattern placeholder(
      R"((?<!\d)%(?:\d+\$|\(\w+\))?[-+0]?\d*(?:\.\d+)?l*[sdifux@](?![a-zA-Z])|\{\{[^{}]{0,80}\}\}|\$?\{[^{}\s]{0,80}\})"
      R"(|</?[a-zA-Z][^<>]{0,400}>|https?://[!#-&*-;=?-Z_a-z~]*[a-zA-Z0-9/])"
      R"(|(?<![-.+A-Za-z0-9_])[-.+A-Za-z0-9_]{1,64}@(?:[-A-Za-z0-9]{1,63}\.){1,8}[A-Za-z]{2,24})");
  for (const std::string_view found : placeholder.find_all(text.line)) {
    if (found.starts_with('%') && found.find_first_of("$(") == std::string_view::npos) arguments += found;
    // A tag's attributes may be translated.
    placeholders.emplace(found.starts_with('<') ? found.substr(0, found.find_first_of(" />", 2)) : found);
  }
  prose = fold(placeholder.replace(text.line, " "));
}

bool has_letters(std::string_view text) {
  static const Pattern letters(R"(\p{L}+)");
  return !letters.find_all(text).empty();
}

bool is_empty(const Side& source, const Side& translation) {
  return source.subwords == 0 || translation.subwords == 0;
}

bool is_copied(const Side& source, const Side& translation) {
  const auto words_in = [](const Side& side) {
    WrittenWords words = cut_words(side.prose, TextForm::Raw);
    std::erase_if(words, [](std::string_view word) { return !has_letters(word); });
    return words;
  };
  const WrittenWords from = words_in(source);
  const WrittenWords to = words_in(translation);
  if (to.size() < 5) return !to.empty() && from == to;
  const std::set<std::string_view> known(from.begin(), from.end());
  return 10 * std::ranges::count_if(to, [&](std::string_view word) { return known.contains(word); }) >=
         9 * std::ssize(to);
}

/// In ASCII's digits, without the marks between thousands. The parts of a date or a fraction count singly.
std::set<std::string> numbers_in(const std::string& text) {
  // Arabic, Persian, the scripts of India, Thai, Lao, Tibetan, Burmese, Khmer and full width.
  constexpr std::array<char32_t, 18> zeros{0x30,  0x660, 0x6F0, 0x966, 0x9E6, 0xA66, 0xAE6,  0xB66,  0xBE6,
                                           0xC66, 0xCE6, 0xD66, 0xE50, 0xED0, 0xF20, 0x1040, 0x17E0, 0xFF10};
  static const Pattern number(
      R"((?:\d{1,2}(?:,\d\d){1,4},\d{3}|\d{1,3}(?:[,.'’٬\p{Zs}]\d{3}){1,6})(?!\d)|\d+)");
  std::set<std::string> numbers;
  for (const std::string_view found : number.find_all(text)) {
    std::string digits;
    for (const char32_t c : to_code_points(found)) {
      for (const char32_t zero : zeros) {
        if (c >= zero && c <= zero + 9) digits += static_cast<char>('0' + (c - zero));
      }
    }
    numbers.insert(digits.erase(0, digits.find_first_not_of('0')));
  }
  return numbers;
}

/// For texts that count in myriads: 3.5 million is 350万, so only "35" is compared.
std::set<std::string> significant_digits_in(const std::string& text) {
  static const Pattern decimal_mark(R"((?<=\d)[.,](?=\d))");
  std::set<std::string> numbers;
  for (const std::string& digits : numbers_in(decimal_mark.replace(text, ""))) {
    numbers.insert(digits.substr(0, digits.find_last_not_of('0') + 1));
  }
  return numbers;
}

std::size_t count_minus_signs(const std::string& text) {
  static const Pattern minus(R"((?<![\p{Lu}\p{Ll}\d\p{Pd}])(?<!\d\s)(?:[-−–]|minus\s|零下\s?)(?=\d))");
  return minus.find_all(text).size();
}

bool changes_numbers(const Side& source, const Side& translation) {
  static const Pattern myriads(R"(\d\s?[万萬亿億만억])");
  static const Pattern decimal(R"((?<![\d.,])\d+[.,]\d{1,2}(?!\d|[.,]\d|\.\h*\S))");
  if (count_minus_signs(source.prose) != count_minus_signs(translation.prose)) return true;
  const std::string both = source.prose + '\n' + translation.prose;
  const auto read = myriads.find_all(both).empty() ? numbers_in : significant_digits_in;
  const std::set<std::string> from = read(source.prose);
  const std::set<std::string> to = read(translation.prose);
  std::vector<std::string> unmatched;
  std::ranges::set_difference(from, to, std::back_inserter(unmatched));
  const std::size_t lost = unmatched.size();
  std::ranges::set_difference(to, from, std::back_inserter(unmatched));

  // On the other side, a small whole number may be spelt out or be the name of a month.
  std::set<std::string> in_decimals;
  for (const std::string_view found : decimal.find_all(both)) in_decimals.merge(read(std::string(found)));
  const auto must_stay = [&](const std::string& digits) {
    return in_decimals.contains(digits) || (digits.size() > 1 && (digits.size() > 2 || digits > "12"));
  };
  return (lost > 0 && unmatched.size() > lost) || std::ranges::any_of(unmatched, must_stay);
}

bool changes_placeholders(const Side& source, const Side& translation) {
  return source.placeholders != translation.placeholders || source.arguments != translation.arguments;
}

bool is_cut_short(const Side& source, const Side& translation) {
  // Thai and Lao end a sentence without a mark.
  static const Pattern closing(R"([.!?…。！？।؟۔።։\p{sc:Thai}\p{sc:Lao}][\p{P}\s]{0,4}$)");
  if (source.subwords < 8 || translation.subwords == 0) return false;
  const bool breaks_off =
      !closing.find_all(source.prose).empty() && closing.find_all(translation.prose).empty();
  return static_cast<double>(translation.subwords) <
         (breaks_off ? 0.8 : 0.5) * static_cast<double>(source.subwords);
}

struct Flag {
  const char* name;
  bool (*holds)(const Side& source, const Side& translation);
};
constexpr std::array all_flags{Flag{"empty", is_empty}, Flag{"copied", is_copied},
                               Flag{"numbers", changes_numbers}, Flag{"placeholders", changes_placeholders},
                               Flag{"cut_short", is_cut_short}};

}  // namespace

std::vector<std::string> flag_names() {
  std::vector<std::string> names(all_flags.size());
  std::ranges::transform(all_flags, names.begin(), &Flag::name);
  return names;
}

std::vector<std::string> flags_of(const FlaggedText& source, const FlaggedText& translation) {
  const Side from(source);
  const Side to(translation);
  std::vector<std::string> names;
  for (const Flag& flag : all_flags) {
    if (flag.holds(from, to)) names.emplace_back(flag.name);
  }
  return names;
}

}  // namespace zoo::qe
