#include "plugins/nmt/segments.h"

#include <algorithm>
#include <utility>

#include "plugins/nmt/placeholders.h"
#include "plugins/nmt/stand_ins.h"
#include "plugins/nmt/unspellable.h"
#include "zoo/error.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// In tokens, for a task such as a summary, which needs its text whole.
constexpr std::int64_t longest_document = 4096;
/// In tokens: its bytes, after a blank.
constexpr std::int64_t longest_character = 5;

bool is_among(char32_t c, std::u32string_view set) {
  return set.find(c) != std::u32string_view::npos;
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

/// `text` is a tidy stretch of the passage.
std::vector<std::u32string_view> sentences_of(std::u32string_view text, const Passage& passage) {
  constexpr std::u32string_view closers = U".!?\u3002\uFF01\uFF1F\"')]\u201D\u2019\u00BB\u300D\u300F\uFF09";
  const auto closes = [&](char32_t c) {
    return passage.span(c) != nullptr ? passage.span(c)->is_silent() : is_among(c, closers);
  };
  std::vector<std::u32string_view> sentences;
  std::size_t begin = 0;
  for (std::size_t at = 0, word = 0; at < text.size(); ++at) {
    if (text[at] == U' ') word = at + 1;
    const bool needs_space = is_among(text[at], U".!?\u0964\u061F");
    if (!needs_space && !is_among(text[at], U"\u3002\uFF01\uFF1F")) continue;
    const std::size_t stop = at;
    const std::size_t end = std::ranges::find_if_not(text.substr(at + 1), closes) - text.begin();
    at = end - 1;
    const std::size_t next = end + (text.substr(end).starts_with(U' ') ? 1 : 0);
    if (next == text.size() || (needs_space && next == end)) continue;
    const bool goes_on = is_word_character(text[next]) && !is_upper_case(text[next]) && text[next] > U'9' &&
                         text[next] < 0x590;
    if (needs_space && (goes_on || (text[stop] == U'.' &&
                                    is_abbreviation(text.substr(word, stop - word), text.substr(next))))) {
      continue;
    }
    sentences.push_back(text.substr(begin, end - begin));
    begin = next;
  }
  if (begin < text.size()) sentences.push_back(text.substr(begin));
  return sentences;
}

/// Where to cut near `wanted`: after a clause if there is one nearby, else between words, if anywhere.
std::optional<std::size_t> cut_point(std::u32string_view text, std::size_t wanted) {
  std::optional<std::size_t> between_words;
  for (std::size_t step = 0; step < std::min(wanted, text.size() - wanted); ++step) {
    const std::size_t at = step % 2 == 0 ? wanted + (step / 2) : wanted - ((step + 1) / 2);
    if (is_among(text[at - 1], text[at] == U' ' ? U",;:.!?" : U"\uFF0C\uFF1B\u3001")) return at;
    if (text[at] == U' ' && !between_words) between_words = at;
  }
  return between_words;
}

std::u32string_view without_blanks(std::u32string_view text) {
  if (text.starts_with(U' ')) text.remove_prefix(1);
  if (text.ends_with(U' ')) text.remove_suffix(1);
  return text;
}

/// A stretch of a segment's text as one of its own, not yet encoded.
Segment part_of(const Segment& whole, std::u32string_view stretch, bool is_attached) {
  return {.passage = whole.passage.part(without_blanks(stretch)),
          .prompt = whole.prompt,
          .is_attached = is_attached,
          .is_part = whole.is_part};
}

/// The spans that are chosen, each by itself, and what lies between them.
std::vector<Segment> split_at_spans(const Segment& whole, bool (*is_chosen)(const Span&)) {
  const std::u32string_view text = whole.passage.text();
  std::vector<Segment> parts;
  const auto add = [&](std::size_t begin, std::size_t end) {
    if (without_blanks(text.substr(begin, end - begin)).empty()) return;
    const auto parts_words = [](char32_t c) { return c == U' ' || is_unspaced(c); };
    const bool is_attached = begin > 0 && !parts_words(text[begin]) && !parts_words(text[begin - 1]);
    parts.push_back(part_of(whole, text.substr(begin, end - begin), is_attached));
  };
  std::size_t begin = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const Span* span = whole.passage.span(text[at]);
    if (span == nullptr || !is_chosen(*span)) continue;
    add(begin, at);
    add(at, at + 1);
    begin = at + 1;
  }
  add(begin, text.size());
  return parts;
}

std::vector<Segment> split_at(const Segment& whole, std::size_t at) {
  const std::u32string_view text = whole.passage.text();
  std::vector<Segment> parts{part_of(whole, text.substr(0, at), whole.is_attached),
                             part_of(whole, text.substr(at), false)};
  for (Segment& part : parts) part.is_part = true;
  return parts;
}

}  // namespace

bool Segment::is_copied() const {
  return prompt.is_translation ? std::ranges::none_of(passage.text(), is_word_character) : tokens.empty();
}

Segmenter::Segmenter(const Vocabularies& vocabularies, const DecodeSettings& settings)
    : _source(vocabularies.source),
      _target(vocabularies.target),
      _alphabet(vocabularies.alphabet),
      _prefixer(vocabularies.source, settings, vocabularies.prompting),
      _max_sentence(settings.max_input.value_or(vocabularies.longest_source)),
      _max_document(settings.max_input.value_or(longest_document)),
      _positions(vocabularies.positions),
      _always_splits(settings.always_splits),
      _finds_placeholders(settings.protection == DecodeSettings::Protection::All),
      _finds_unspellable(settings.protection != DecodeSettings::Protection::None) {}

std::vector<Segment> Segmenter::sentences(std::string_view line) const {
  const std::string tidied = tidy(line);
  const auto [prompt, text] = _prefixer(tidied);
  if (prompt.is_unlisted && _finds_unspellable) {
    throw InputError(
        cat("the checkpoint lists no task for these languages, and would answer in another: ", quote(tidied),
            ". Check its prefix and decode.prefix, or give --decode.protect none."));
  }
  Segment whole{.prompt = prompt};
  if (prompt.is_translation && _finds_placeholders) {
    whole.passage = find_placeholders(text);
  } else {
    whole.passage.add(to_code_points(text));
  }
  if (!prompt.is_translation || text.empty()) return {whole};

  const bool splits = _always_splits || _source.encode(text).size() > _max_sentence;
  std::vector<Segment> result;
  for (Segment& branch :
       split_at_spans(whole, [](const Span& span) { return span.kind == Span::Kind::Frame; })) {
    if (!splits) {
      result.push_back(std::move(branch));
      continue;
    }
    for (const std::u32string_view sentence : sentences_of(branch.passage.text(), branch.passage)) {
      result.push_back(part_of(branch, sentence, std::exchange(branch.is_attached, false)));
    }
  }
  return result;
}

std::vector<Segment> Segmenter::encode(Segment sentence) const {
  sentence.tokens = _source.encode(sentence.passage.written());
  if (_finds_unspellable && find_unspellable(sentence.passage, sentence.tokens, _source, _alphabet)) {
    sentence.tokens = _source.encode(sentence.passage.written());
  }
  std::vector<Segment> segments;
  fit(std::move(sentence), segments);
  return segments;
}

std::size_t Segmenter::max_tokens(const Segment& segment) const {
  const std::int64_t room = _positions - std::ssize(segment.prompt.lead) - 1;
  if (room < longest_character) {
    throw InputError("the prefix leaves no room for text within model.max_positions.");
  }
  return std::min<std::size_t>(segment.prompt.is_translation ? _max_sentence : _max_document, room);
}

void Segmenter::fit(Segment segment, std::vector<Segment>& segments) const {
  const std::size_t most = max_tokens(segment);
  const std::u32string_view text = segment.passage.text();
  std::size_t tokens = segment.tokens.size();
  if (tokens > most && !segment.passage.spans().empty()) {
    tokens = std::min(tokens, _source.encode(StandIns(segment.passage, _source, _target).text()).size());
  }
  if (tokens <= most || text.size() < 2 || segment.is_copied()) {
    segments.push_back(std::move(segment));
    return;
  }
  const std::size_t pieces = (tokens + most - 1) / most;
  const std::size_t wanted = std::max<std::size_t>(text.size() * (pieces / 2) / pieces, 1);
  for (Segment& part : encoded(split_at(segment, cut_point(text, wanted).value_or(wanted)))) {
    fit(std::move(part), segments);
  }
}

std::vector<Segment> Segmenter::encoded(std::vector<Segment> parts) const {
  for (Segment& part : parts) part.tokens = _source.encode(part.passage.written());
  return parts;
}

std::vector<Segment> Segmenter::halves(const Segment& segment) const {
  const std::u32string_view text = segment.passage.text();
  const std::optional<std::size_t> at = cut_point(text, text.size() / 2);
  return at ? encoded(split_at(segment, *at)) : std::vector<Segment>();
}

std::vector<Segment> Segmenter::around_spans(const Segment& segment) const {
  return encoded(split_at_spans(segment, [](const Span& /*span*/) { return true; }));
}

bool needs_blank(std::string_view before, std::string_view after) {
  constexpr std::size_t near = 64;
  if (before.empty() || after.empty()) return false;
  const std::u32string left = to_code_points(before.substr(before.size() - std::min(before.size(), near)));
  const std::u32string right = to_code_points(after.substr(0, near));
  // Chinese may well end in a quotation mark, a number or a Latin name.
  return !is_unspaced(left.back()) &&
         (std::ranges::none_of(left, is_unspaced) || std::ranges::none_of(right, is_unspaced));
}

}  // namespace zoo::nmt
