#include "plugins/nmt/sentences.h"

#include <unicode/brkiter.h>
#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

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
  const bool may_be = word.size() == 1 || is_ordinal || word.find(U'.') != std::u32string_view::npos ||
                      is_listed(word, U"etc Inc Ltd Co Corp Jr usw");
  return may_be && !is_listed(next.substr(0, next.substr(0, 8).find(U' ')),
                              U"The A An He She It They We I You This That There In But Der Die Das Ein Eine "
                              U"Er Sie Es Wir Ich");
}

bool breaks_line(const Span* span) {
  return span != nullptr && span->kind == Span::Kind::Markup &&
         (span->text.ends_with("/>") || span->text == "<br>" || span->text.starts_with('\\'));
}

/// What ICU is shown: one unit for each character, which its rules treat as we need.
icu::UnicodeString outline_of(const Passage& passage) {
  constexpr char16_t unseen = u'\u2060';
  constexpr std::u32string_view openers = U"\u2018\u201C\u300A\u300C\u300E\uFF08";
  icu::UnicodeString outline;
  for (char32_t before = 0; const char32_t c : passage.text()) {
    auto unit = static_cast<char16_t>(c);
    if (const Span* span = passage.span(c)) {
      unit = span->is_silent() ? unseen : u'X';
      if (breaks_line(span)) unit = u' ';
    } else if (c > 0xFFFF) {
      unit = is_word_character(c) ? u'\u4E00' : unseen;
    } else if (is_unspaced(before) && openers.find(c) != std::u32string_view::npos) {
      unit = u'#';  // ICU takes any bracket behind a full stop for a closing one.
    }
    outline.append(unit);
    before = c;
  }
  return outline;
}

std::unique_ptr<icu::BreakIterator> sentence_rules() {
  UErrorCode status = U_ZERO_ERROR;
  std::unique_ptr<icu::BreakIterator> rules(
      icu::BreakIterator::createSentenceInstance(icu::Locale::getRoot(), status));
  if (U_FAILURE(status) != 0) {
    throw std::runtime_error(cat("ICU has no rules for sentences: ", u_errorName(status)));
  }
  return rules;
}

}  // namespace

std::vector<Sentence> sentences_of(const Passage& passage, std::span<const Term> terms) {
  constexpr std::size_t longest_word = 32;
  const std::u32string_view text = passage.text();
  const auto is_silent = [&](char32_t c) {
    return passage.span(c) != nullptr && passage.span(c)->is_silent();
  };
  const auto opens = [&](char32_t c) {
    const Span* span = passage.span(c);
    return span == nullptr ||
           (span->text.starts_with('<') && !span->text.starts_with("</") && !breaks_line(span));
  };
  static const std::unique_ptr<const icu::BreakIterator> rules = sentence_rules();
  const std::unique_ptr<icu::BreakIterator> breaks(rules->clone());
  const icu::UnicodeString outline = outline_of(passage);
  breaks->setText(outline);

  std::vector<Sentence> sentences;
  Sentence rest{text, false};
  for (std::int32_t next = breaks->next(); next > 0 && next < outline.length(); next = breaks->next()) {
    const std::size_t begin = text.size() - rest.text.size();
    // Blanks and markup lie between the two sentences' own characters.
    std::size_t stop = next;
    while (stop > begin && (text[stop - 1] == U' ' || is_silent(text[stop - 1]))) --stop;
    const std::u32string_view gap = text.substr(stop, next - stop);
    const std::u32string_view tail =
        text.substr(0, stop).substr(std::max(stop, begin + longest_word) - longest_word);
    const std::u32string_view word = tail.substr(tail.rfind(U' ') + 1);
    const bool has_blank = gap.find(U' ') != std::u32string_view::npos;
    const bool has_break = std::ranges::any_of(gap, [&](char32_t c) { return breaks_line(passage.span(c)); });
    if (word.empty() || (!has_blank && !has_break && std::ranges::none_of(word, is_unspaced)) ||
        u_islower(outline[next]) != 0 || is_within(terms, stop) ||
        (word.ends_with(U'.') && is_abbreviation(word.substr(0, word.size() - 1), text.substr(next)))) {
      continue;
    }
    const std::size_t end = stop + (std::ranges::find_if(gap, opens) - gap.begin());
    sentences.push_back({text.substr(begin, end - begin), rest.is_attached});
    rest = {text.substr(text[end] == U' ' ? end + 1 : end), has_break && text[end] != U' '};
  }
  if (!rest.text.empty()) sentences.push_back(rest);
  return sentences;
}

}  // namespace zoo::nmt
