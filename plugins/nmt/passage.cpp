#include "plugins/nmt/passage.h"

#include "zoo/unicode.h"

namespace zoo::nmt {

void Passage::add(Span span) {
  _text += static_cast<char32_t>(first_span + _spans.size());
  _spans.push_back(std::move(span));
}

void Passage::add(const Passage& other, std::u32string_view stretch) {
  for (const char32_t c : stretch) {
    if (const Span* inner = other.span(c)) {
      add(*inner);
    } else {
      _text += c;
    }
  }
}

Passage Passage::part(std::u32string_view stretch) const {
  Passage result;
  result.add(*this, stretch);
  return result;
}

std::string Passage::written(std::u32string_view stretch) const {
  std::string result;
  std::size_t begin = 0;
  for (std::size_t at = 0; at < stretch.size(); ++at) {
    if (const Span* inner = span(stretch[at])) {
      result += to_utf8(stretch.substr(begin, at - begin)) + inner->text;
      begin = at + 1;
    }
  }
  return result + to_utf8(stretch.substr(begin));
}

bool is_unspaced(char32_t c) {
  const bool is_hangul = c >= 0x3130 && c <= 0x318F;
  return (c >= 0x2E80 && c <= 0x9FFF && !is_hangul) || (c >= 0xF900 && c <= 0xFAFF) ||
         (c >= 0xFF00 && c <= 0xFFEF) || (c >= 0x20000 && c <= 0x3FFFF);
}

bool is_word_edge(std::u32string_view text, std::size_t at) {
  const auto joins = [](char32_t c) {
    // Thai and Lao, Burmese, and Khmer have blanks only between clauses.
    const bool is_south_east_asian =
        (c >= 0x0E00 && c <= 0x0EFF) || (c >= 0x1000 && c <= 0x109F) || (c >= 0x1780 && c <= 0x17FF);
    return is_word_character(c) && !is_unspaced(c) && !is_south_east_asian;
  };
  return at == 0 || at >= text.size() || !joins(text[at - 1]) || !joins(text[at]);
}

double extent_of(std::string_view text) {
  std::size_t letters = 0;
  // By the first byte of each character: an ideograph says as much as three letters, a syllable as two.
  for (const unsigned char byte : text) {
    letters += byte < 0x80 || byte >= 0xC0 ? 1 : 0;
    letters += byte >= 0xE3 && byte <= 0xED ? 1 : 0;
    letters += byte >= 0xE4 && byte <= 0xE9 ? 1 : 0;
  }
  return static_cast<double>(letters);
}

}  // namespace zoo::nmt
