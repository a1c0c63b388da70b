#include "plugins/nmt/unspellable.h"

#include <algorithm>
#include <utility>

#include "zoo/pattern.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// A vocabulary may read these as something else: 10⁶ as 106.
bool has_symbol(std::string_view text) {
  static const Pattern symbol(R"((?![\x00-\x7F])[\p{S}\p{No}\x{20E3}])");
  return std::ranges::any_of(text, [](unsigned char byte) { return byte >= 0x80; }) &&
         !symbol.find_all(text).empty();
}

bool is_emoji(std::string_view text) {
  static const Pattern emoji(R"(^(?:(?=\p{So})\X)++$)");
  return !emoji.find_all(text).empty();
}

/// What a reader takes for one character.
struct Grapheme {
  std::u32string text;
  bool is_lost = false;
  bool is_inner = false;  // Neither first nor last in its word.

  bool is_letter() const { return is_word_character(text[0]) && !is_unspaced(text[0]); }
  bool is_digit() const { return text[0] >= U'0' && text[0] <= U'9'; }
  bool is_separator() const { return is_inner && (text == U"," || text == U"."); }
};

class WordChecker {
 public:
  WordChecker(const Vocabulary& vocabulary, const Alphabet& alphabet)
      : _vocabulary(vocabulary), _alphabet(alphabet) {}

  void add(std::u32string_view word, Passage& passage) const {
    const std::vector<Grapheme> graphemes = check(to_utf8(word));
    for (auto next = graphemes.begin(); next != graphemes.end();) {
      const bool is_lost = next->is_lost;
      std::u32string run;
      for (; next != graphemes.end() && next->is_lost == is_lost; ++next) run += next->text;
      if (is_lost) {
        const std::string text = to_utf8(run);
        passage.add({text, is_emoji(text) ? Span::Kind::Emoji : Span::Kind::Word});
      } else {
        passage.add(run);
      }
    }
  }

 private:
  bool is_unknown(std::string_view text) const {
    return _alphabet.lacks_any_of(text) ||
           std::ranges::count(_vocabulary.encode(text), _vocabulary.unknown()) > 0;
  }

  /// A symbol that is spelt in bytes was too rare for the model to learn.
  bool is_misread(std::string_view symbol) const {
    const std::vector<Token> tokens = _vocabulary.encode(symbol);
    const auto is_byte = [&](Token token) { return _vocabulary.decode({&token, 1}) == "\uFFFD"; };
    return _vocabulary.decode(tokens) != symbol || std::ranges::any_of(tokens, is_byte);
  }

  /// Typographers' marks have plain forms that mean the same.
  bool make_plain(Grapheme& grapheme) const {
    constexpr std::u32string_view marks = U"\u2018\u2019\u201C\u201D\u201E\u2010\u2011\u2013\u2014";
    constexpr std::string_view plain = R"(''"""----)";
    const std::size_t mark = marks.find(grapheme.text[0]);
    if (mark == std::u32string_view::npos || is_unknown(plain.substr(mark, 1))) return false;
    grapheme.text[0] = static_cast<char32_t>(plain[mark]);
    return true;
  }

  std::vector<Grapheme> check(const std::string& word) const {
    static const Pattern cluster(R"(\X)");
    const bool has_unknown = is_unknown(word);
    if (!has_unknown && !has_symbol(word)) return {{to_code_points(word)}};
    std::vector<Grapheme> graphemes;
    std::string kept;
    for (const std::string_view text : cluster.find_all(word)) {
      Grapheme& grapheme = graphemes.emplace_back(Grapheme{to_code_points(text)});
      grapheme.is_lost =
          is_unknown(text) ? has_unknown && !make_plain(grapheme) : has_symbol(text) && is_misread(text);
      grapheme.is_inner = !kept.empty() && &text.back() != &word.back();
      kept += to_utf8(grapheme.text);
    }
    // A list of words may know each letter of one that it lacks.
    if (std::ranges::none_of(graphemes, &Grapheme::is_lost) && is_unknown(kept)) {
      return {{to_code_points(word), true}};
    }
    // A letter takes its word along, and a sign its number.
    const auto spread = [](const Grapheme& from, Grapheme& to) {
      const bool is_in_number = (from.is_digit() && to.is_separator()) || to.is_digit();
      to.is_lost = to.is_lost || (from.is_lost && (is_in_number || (from.is_letter() && to.is_letter())));
    };
    for (std::size_t i = 1; i < graphemes.size(); ++i) spread(graphemes[i - 1], graphemes[i]);
    for (std::size_t i = graphemes.size() - 1; i > 0; --i) spread(graphemes[i], graphemes[i - 1]);
    return graphemes;
  }

  const Vocabulary& _vocabulary;
  const Alphabet& _alphabet;
};

}  // namespace

bool find_unspellable(Passage& passage, std::span<const Token> tokens, const Vocabulary& vocabulary,
                      const Alphabet& alphabet) {
  const std::string written = passage.written();
  if (std::ranges::count(tokens, vocabulary.unknown()) == 0 && !has_symbol(written) &&
      !alphabet.lacks_any_of(written)) {
    return false;
  }
  const WordChecker checker(vocabulary, alphabet);
  Passage result;
  std::u32string word;
  for (const char32_t c : passage.text()) {
    const Span* span = passage.span(c);
    if (span == nullptr && c != U' ') {
      word += c;
      continue;
    }
    checker.add(std::exchange(word, {}), result);
    if (span != nullptr) {
      result.add(*span);
    } else {
      result.add(U" ");
    }
  }
  checker.add(word, result);
  passage = std::move(result);
  return true;
}

bool can_spell(const Vocabulary& vocabulary, std::string_view text) {
  return vocabulary.decode(vocabulary.encode(text)) == text;
}

}  // namespace zoo::nmt
