#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace zoo::nmt {

/// A stretch of a source that its translation must hold as it is.
struct Span {
  enum class Kind : std::uint8_t {
    Value,    ///< {name}, %1$s or an address, which may move.
    Ordered,  ///< %s or {}, whose place among the others is its meaning.
    Markup,   ///< The same, but no part of the sentence: <b> or \n.
    Frame,    ///< The syntax around the branches of an ICU message, which no word may cross.
    Word,     ///< What the vocabulary cannot spell.
    Emoji,    ///< The same, but no part of the sentence.
    Fixed,    ///< What the user's pattern or glossary fixes. It may look like any word.
  };

  std::string text;
  Kind kind;

  bool is_silent() const { return kind == Kind::Markup || kind == Kind::Emoji; }
};

/// Text in which each span is one character, beyond Unicode's, so that no cut falls inside it.
class Passage {
 public:
  void add(std::u32string_view text) { _text += text; }
  void add(Span span);
  /// `stretch` is of the other's text.
  void add(const Passage& other, std::u32string_view stretch);

  std::u32string_view text() const { return _text; }
  const std::vector<Span>& spans() const { return _spans; }
  /// Null for an ordinary character.
  const Span* span(char32_t c) const { return c < first_span ? nullptr : &_spans[c - first_span]; }

  /// These two take a stretch of `text()`.
  Passage part(std::u32string_view stretch) const;
  std::string written(std::u32string_view stretch) const;
  std::string written() const { return written(_text); }

 private:
  static constexpr char32_t first_span = 0x110000;

  std::u32string _text;
  std::vector<Span> _spans;
};

/// Chinese and Japanese, with their punctuation.
bool is_unspaced(char32_t c);

/// Whether a word may begin or end before `text[at]`. In scripts without blanks, that is anywhere.
bool is_word_edge(std::u32string_view text, std::size_t at);

/// A length that is much the same for a text and its translation, whatever their scripts.
double extent_of(std::string_view text);

}  // namespace zoo::nmt
