#include "core/text/tokenizer/finder.h"

#include <stdexcept>
#include <utility>

#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::tokenizer {
namespace {

bool compiles(const std::string& expression) try {
  const Pattern pattern(expression);
  return true;
} catch (const std::logic_error&) {
  return false;
}

/// To PCRE2, \p{Han} is also the punctuation that goes with that script.
std::string with_plain_scripts(const std::string& expression) {
  static const Pattern property(R"(\\[pP]\{\^?\K\w{2,}(?=\}))");
  std::string result;
  std::size_t copied = 0;
  for (const std::string_view name : property.find_all(expression)) {
    const auto at = static_cast<std::size_t>(name.data() - expression.data());
    result.append(expression, copied, at - copied).append(compiles(cat("\\p{sc:", name, '}')) ? "sc:" : "");
    copied = at;
  }
  return result.append(expression, copied);
}

/// And its \s takes in U+180E, which Unicode no longer does.
std::string with_unicode_blanks(const std::string& expression) {
  static const Pattern blank(R"((?<!\\)((?:\\\\)*)\\s)");
  static const Pattern other(R"((?<!\\)((?:\\\\)*)\\S)");
  const std::string exact =
      other.replace(blank.replace(expression, R"(${1}\p{White_Space})"), R"(${1}\P{White_Space})");
  return compiles(exact) ? exact : expression;
}

}  // namespace

Finder read_finder(const Field& pattern) {
  if (const Field literal = pattern["String"]) {
    std::string text = literal.text();
    if (text.empty()) literal.refuse(text);
    return literal_finder(std::move(text));
  }
  const Field field = pattern["Regex"];
  // The library's second format names the dialect. In Oniguruma's, ^ and $ match at each line.
  const bool is_oniguruma = field.is_text() || field["syntax"].text("oniguruma") == "oniguruma";
  const std::string expression = field.is_text() ? field.text() : field["pattern"].text();
  // PCRE2 would take an intersection of classes for its characters, and a Finder gives no empty match.
  if (!compiles(expression) || expression.find("&&") != std::string::npos ||
      !Pattern(expression).replace("", "found").empty()) {
    field.refuse(expression);
  }
  return expression_finder((is_oniguruma ? "(?m)" : "") +
                           with_plain_scripts(with_unicode_blanks(expression)));
}

Finder literal_finder(std::string literal) {
  return [literal = std::move(literal)](std::string_view text, std::vector<Range>& matches) {
    for (auto at = text.find(literal); at != std::string_view::npos;
         at = text.find(literal, at + literal.size())) {
      matches.push_back({at, at + literal.size()});
    }
  };
}

Finder expression_finder(const std::string& expression) {
  return [pattern = Pattern(expression)](std::string_view text, std::vector<Range>& matches) {
    for (const std::string_view match : pattern.find_all(text)) {
      const auto begin = static_cast<std::size_t>(match.data() - text.data());
      matches.push_back({begin, begin + match.size()});
    }
  };
}

}  // namespace zoo::tokenizer
