#include "plugins/asr/words/lexicon.h"

#include <utility>

#include "zoo/pattern.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

/// The fewest tokens that spell whole characters.
struct SpeltPiece {
  std::string text;        // Tidy, and not empty.
  bool has_blank = false;  // Before it.
  std::size_t first = 0;
  std::size_t end = 0;
};

bool continues_character(const std::string& bytes) {
  return !bytes.empty() && (static_cast<unsigned char>(bytes[0]) & 0xC0U) == 0x80U;
}

std::vector<SpeltPiece> spelt_pieces(std::span<const Token> tokens, const Lexicon& lexicon) {
  std::vector<SpeltPiece> pieces;
  bool has_blank = false;
  for (std::size_t first = 0, end = 0; first < tokens.size(); first = end) {
    std::string bytes = lexicon.spelling(tokens[end++]);
    while (end < tokens.size() && continues_character(lexicon.spelling(tokens[end]))) {
      bytes += lexicon.spelling(tokens[end++]);
    }
    // Between bars, any white space at its ends stays as a blank.
    const std::string barred = tidy('|' + bytes + '|');
    has_blank = has_blank || barred.starts_with("| ");
    if (std::string text = tidy(bytes); !text.empty()) {
      pieces.push_back({std::move(text), std::exchange(has_blank, barred.ends_with(" |")), first, end});
    }
  }
  return pieces;
}

/// Signs that are read out, such as %, are none.
bool is_punctuation(const SpeltPiece& piece) {
  static const Pattern unspoken(R"(^[^\P{P}%&#@]+$)");
  return !unspoken.find_all(piece.text).empty();
}

bool is_opening_mark(const SpeltPiece& piece) {
  static const Pattern anywhere(R"(^[\p{Ps}\p{Pi}\x{A1}\x{BF}])");
  static const Pattern after_blank(R"(^["'\p{Pd}])");
  return !anywhere.find_all(piece.text).empty() ||
         (piece.has_blank && !after_blank.find_all(piece.text).empty());
}

bool may_break_before(const SpeltPiece& piece, const std::string& before) {
  static const Pattern combining(R"(^\p{M})");
  return piece.has_blank ||
         ((is_unspaced(to_code_points(before).back()) || is_unspaced(to_code_points(piece.text)[0])) &&
          combining.find_all(piece.text).empty());
}

}  // namespace

Lexicon Lexicon::of(const Vocabulary& vocabulary) {
  return {vocabulary.size(), [vocabulary](std::string_view text) { return vocabulary.encode(text); },
          [vocabulary](Token token) -> const std::string& { return vocabulary.spelling(token); }};
}

bool is_unspaced(char32_t character) {
  constexpr char32_t first_thai = 0xE00;
  static const Pattern unspaced(
      R"([\p{sc:Han}\p{sc:Hiragana}\p{sc:Katakana}\p{sc:Thai}\p{sc:Lao}\p{sc:Khmer})"
      R"(\p{sc:Myanmar}\p{sc:Tibetan}\x{3001}-\x{303F}\x{30FC}\x{FF01}-\x{FF65}])");
  return character >= first_thai && !unspaced.find_all(to_utf8({&character, 1})).empty();
}

std::vector<WrittenWord> split_words(std::span<const Token> tokens, const Lexicon& lexicon) {
  std::vector<WrittenWord> words;
  bool is_spoken = false;  // The last word has more than punctuation.
  for (const SpeltPiece& piece : spelt_pieces(tokens, lexicon)) {
    const bool is_mark = is_punctuation(piece);
    if (words.empty() ||
        (is_spoken && may_break_before(piece, words.back().text) && (!is_mark || is_opening_mark(piece)))) {
      words.push_back({.first = piece.first, .end = piece.end});
      is_spoken = false;
    }
    WrittenWord& word = words.back();
    word.text += piece.has_blank ? ' ' + piece.text : piece.text;
    if (is_mark) continue;
    if (!std::exchange(is_spoken, true)) word.first = piece.first;
    word.end = piece.end;
  }
  for (WrittenWord& word : words) {
    const bool follows_phrase = &word == words.data() && !is_unspaced(to_code_points(word.text)[0]);
    word.text = (follows_phrase || word.text.starts_with(' ') ? " " : "") + tidy(word.text);
  }
  return words;
}

}  // namespace zoo::asr
