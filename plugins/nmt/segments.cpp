#include "plugins/nmt/segments.h"

#include <algorithm>

#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

bool is_among(char32_t c, std::u32string_view set) {
  return set.find(c) != std::u32string_view::npos;
}

/// Chinese and Japanese, with their punctuation.
bool is_unspaced(char32_t c) {
  return (c >= 0x2E80 && c <= 0x9FFF) || (c >= 0xF900 && c <= 0xFAFF) || (c >= 0xFF00 && c <= 0xFFEF) ||
         (c >= 0x20000 && c <= 0x3FFFF);
}

bool is_listed(std::u32string_view word, std::u32string_view list) {
  return std::ranges::count(words_of(list), word) > 0;
}

/// Whether the full stop behind `word` is part of it, given the text that follows.
bool is_abbreviation(std::u32string_view word, std::u32string_view next) {
  while (!word.empty() && !is_word_character(word.front())) word.remove_prefix(1);
  if (is_listed(
          word,
          U"Mr Mrs Ms Dr Prof St Mt Gen Gov Sen Rep Rev Capt Col Lt Sgt Hr Fr Sr Sra Mme Mlle Nr No Fig Abb "
          U"Art Abs Vol Jan Feb Aug Sep Sept Oct Okt Nov Dec Dez vs cf ca pp bzw vgl approx incl inkl e.g "
          U"i.e z.B")) {
    return word != U"No" || (next[0] >= U'0' && next[0] <= U'9');
  }
  // An initial, an ordinal or U.S. may also end a sentence, which shows in how the next one opens.
  const bool is_ordinal = word.size() == 2 && word[0] >= U'0' && word[0] <= U'9';
  const bool may_be = word.size() == 1 || is_ordinal || is_among(U'.', word) ||
                      is_listed(word, U"etc Inc Ltd Co Corp Jr usw");
  return may_be && !is_listed(next.substr(0, next.substr(0, 8).find(U' ')),
                              U"The A An He She It They We I You This That There In But Der Die Das Ein Eine "
                              U"Er Sie Es Wir Ich");
}

/// `text` is tidy.
std::vector<std::u32string_view> sentences_of(std::u32string_view text) {
  constexpr std::u32string_view closers = U".!?\u3002\uFF01\uFF1F\"')]\u201D\u2019\u00BB\u300D\u300F\uFF09";
  std::vector<std::u32string_view> sentences;
  std::size_t begin = 0;
  for (std::size_t at = 0, word = 0; at < text.size(); ++at) {
    if (text[at] == U' ') word = at + 1;
    const bool needs_blank = is_among(text[at], U".!?\u0964\u061F");
    if (!needs_blank && !is_among(text[at], U"\u3002\uFF01\uFF1F")) continue;
    const std::size_t stop = at;
    const std::size_t end = std::min(text.find_first_not_of(closers, at + 1), text.size());
    at = end - 1;
    const std::size_t next = end + (text.substr(end).starts_with(U' ') ? 1 : 0);
    if (next == text.size() || (needs_blank && next == end)) continue;
    const bool goes_on = is_word_character(text[next]) && !is_upper_case(text[next]) && text[next] > U'9' &&
                         text[next] < 0x590;
    if (needs_blank && (goes_on || (text[stop] == U'.' &&
                                    is_abbreviation(text.substr(word, stop - word), text.substr(next))))) {
      continue;
    }
    sentences.push_back(text.substr(begin, end - begin));
    begin = next;
  }
  if (begin < text.size()) sentences.push_back(text.substr(begin));
  return sentences;
}

/// Where to end a piece of about `wanted` tokens: after a clause if there is one nearby, else between words.
std::size_t cut_point(const Vocabulary& vocabulary, std::span<const Token> tokens, std::size_t wanted) {
  std::size_t between_words = 0;
  for (std::size_t cut = wanted; 2 * cut > wanted; --cut) {
    const std::u32string before = to_code_points(vocabulary.decode(tokens.subspan(cut - 1, 1)));
    const bool starts_word = vocabulary.starts_word(tokens[cut]);
    if (!before.empty() && is_among(before.back(), starts_word ? U",;:.!?" : U"\uFF0C\uFF1B\u3001")) {
      return cut;
    }
    if (starts_word && between_words == 0) between_words = cut;
  }
  return between_words == 0 ? wanted : between_words;
}

}  // namespace

std::size_t SegmentedLine::token_count() const {
  std::size_t count = 0;
  for (const Segment& segment : segments) count += segment.tokens.size();
  return count;
}

SegmentedLine Segmenter::operator()(std::string_view line) const {
  const std::string whole = tidy(line);
  const auto [lead, text] = prefixer(whole);
  const std::u32string points = to_code_points(text);
  const bool is_split = always_splits_sentences || vocabulary.encode(text).size() > max_tokens;
  SegmentedLine result;
  for (const std::u32string_view sentence :
       is_split ? sentences_of(points) : std::vector<std::u32string_view>{points}) {
    if (std::ranges::none_of(sentence, is_word_character)) {
      result.segments.push_back({.copy = to_utf8(sentence)});
      continue;
    }
    const std::vector<Token> tokens = vocabulary.encode(to_utf8(sentence));
    result.has_unknown_token =
        result.has_unknown_token || std::ranges::count(tokens, vocabulary.unknown()) > 0;
    for (std::span<const Token> rest = tokens; !rest.empty();) {
      const std::size_t pieces = (rest.size() + max_tokens - 1) / max_tokens;
      const std::size_t count =
          pieces == 1 ? rest.size() : cut_point(vocabulary, rest, (rest.size() + pieces - 1) / pieces);
      result.is_cut_inside_sentence = result.is_cut_inside_sentence || pieces > 1;
      result.segments.push_back(
          {.tokens = {rest.begin(), rest.begin() + static_cast<std::ptrdiff_t>(count)}, .lead = lead});
      rest = rest.subspan(count);
    }
  }
  return result;
}

void append_segment(std::string& line, std::string_view segment) {
  if (!line.empty() && !segment.empty()) {
    const std::string_view tail =
        std::string_view(line).substr(line.size() - std::min<std::size_t>(line.size(), 4));
    if (!is_unspaced(to_code_points(tail).back())) line += ' ';
  }
  line += segment;
}

}  // namespace zoo::nmt
