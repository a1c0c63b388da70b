#include "plugins/nmt/segments.h"

#include <algorithm>
#include <utility>

#include "plugins/nmt/placeholders.h"
#include "plugins/nmt/sentences.h"
#include "plugins/nmt/stand_ins.h"
#include "plugins/nmt/tags.h"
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

/// Where to cut near `wanted`: after a clause if there is one nearby, else between words, if anywhere.
std::optional<std::size_t> cut_point(std::u32string_view text, std::size_t wanted,
                                     std::span<const Term> terms) {
  std::optional<std::size_t> between_words;
  for (std::size_t step = 0; step < std::min(wanted, text.size() - wanted); ++step) {
    const std::size_t at = step % 2 == 0 ? wanted + (step / 2) : wanted - ((step + 1) / 2);
    if (is_within(terms, at)) continue;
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
  parts[0].start = whole.start;
  return parts;
}

}  // namespace

bool Segment::is_copied() const {
  return prompt.is_translation ? std::ranges::none_of(passage.text(), is_word_character) : tokens.empty();
}

bool Segment::hides_tags() const {
  return start.empty() && Tags::are_in(passage) && !is_copied();
}

Segmenter::Segmenter(const Vocabularies& vocabularies, const Settings& settings)
    : Segmenter(vocabularies, settings, read_settings<DecodeSettings>(settings),
                read_settings<TermSettings>(settings)) {}

Segmenter::Segmenter(const Vocabularies& vocabularies, const Settings& settings, const DecodeSettings& decode,
                     const TermSettings& terms)
    : _source(vocabularies.source),
      _target(vocabularies.target),
      _alphabet(vocabularies.alphabet),
      _prefixer(vocabularies.source, decode, vocabularies.prompting),
      _glossary(settings, vocabularies.prompting),
      _own_placeholders(own_placeholders(settings)),
      _start(terms.start()),
      _max_sentence(decode.max_input.value_or(vocabularies.longest_source)),
      _max_document(decode.max_input.value_or(longest_document)),
      _positions(vocabularies.positions),
      _always_splits(decode.always_splits && _start.empty()),
      _finds_placeholders(decode.protection == DecodeSettings::Protection::All),
      _finds_unspellable(decode.protection != DecodeSettings::Protection::None) {}

std::vector<Segment> Segmenter::sentences(std::string_view line) const {
  if (_own_placeholders && _own_placeholders->find_all(line) == std::vector{line}) {
    Segment copy;
    copy.passage.add({std::string(line), Span::Kind::Fixed});
    return {copy};
  }
  std::vector<Segment> result = split(line);
  if (!result[0].passage.text().empty()) result[0].start = _start;
  return result;
}

std::vector<Segment> Segmenter::split(std::string_view line) const {
  const std::string tidied = tidy(line);
  const auto [prompt, text] = _prefixer(tidied);
  if (prompt.is_unlisted && _finds_unspellable) {
    throw InputError(
        cat("the checkpoint lists no task for these languages, and would answer in another: ", quote(tidied),
            ". Check its prefix and decode.prefix, or give --decode.protect none."));
  }
  if (!prompt.is_translation && !_glossary.empty()) {
    throw InputError(
        cat("decode.glossary: is for translating, which is not the model's task in ", quote(tidied), '.'));
  }
  Segment whole{.prompt = prompt};
  if (prompt.is_translation && _finds_placeholders) {
    whole.passage = find_placeholders(text);
  } else {
    whole.passage.add(to_code_points(text));
  }
  if (_own_placeholders) whole.passage = with_matches(whole.passage, *_own_placeholders);
  if (!prompt.is_translation || text.empty()) return {whole};

  const bool splits = _always_splits || _source.encode(text).size() > _max_sentence;
  std::vector<Segment> result;
  for (Segment& branch :
       split_at_spans(whole, [](const Span& span) { return span.kind == Span::Kind::Frame; })) {
    if (!splits) {
      result.push_back(std::move(branch));
      continue;
    }
    for (const Sentence& sentence : sentences_of(branch.passage, _glossary.find(branch.passage.text()))) {
      result.push_back(
          part_of(branch, sentence.text, std::exchange(branch.is_attached, false) || sentence.is_attached));
    }
  }
  return result;
}

/// No search is needed for a term that is all there is to translate, and none can help with one that the
/// model cannot read or write.
bool Segmenter::needs_fixing(const Term& term, const Passage& passage) const {
  const std::u32string_view text = passage.text();
  Passage words = passage.part(text.substr(term.begin, term.end - term.begin));
  return (std::ranges::none_of(text.substr(0, term.begin), is_word_character) &&
          std::ranges::none_of(text.substr(term.end), is_word_character)) ||
         std::ranges::none_of(term.entry->targets,
                              [&](const std::string& target) { return can_spell(_target, target); }) ||
         (find_unspellable(words, _source.encode(words.written()), _source, _alphabet) &&
          !words.spans().empty());
}

std::vector<Segment> Segmenter::encode(Segment sentence) const {
  std::vector<Term> terms = _glossary.find(sentence.passage.text());
  std::erase_if(terms, [&](const Term& term) { return !needs_fixing(term, sentence.passage); });
  if (!terms.empty()) sentence.passage = with_targets(sentence.passage, terms, /*as_spans=*/true);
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
    const Passage shown = segment.hides_tags() ? Tags(segment.passage).bare() : segment.passage;
    tokens = std::min(tokens, _source.encode(StandIns(shown, _source, _target).text()).size());
  }
  if (tokens <= most || text.size() < 2 || segment.is_copied()) {
    segments.push_back(std::move(segment));
    return;
  }
  const std::size_t pieces = (tokens + most - 1) / most;
  const std::size_t wanted = std::max<std::size_t>(text.size() * (pieces / 2) / pieces, 1);
  const std::vector<Term> terms = _glossary.find(text);
  const std::size_t at = cut_point(text, wanted, terms).value_or(wanted);
  for (Segment& part : is_within(terms, at) ? with_fixed_terms(segment) : encoded(split_at(segment, at))) {
    fit(std::move(part), segments);
  }
}

std::vector<Segment> Segmenter::encoded(std::vector<Segment> parts) const {
  for (Segment& part : parts) part.tokens = _source.encode(part.passage.written());
  return parts;
}

std::vector<Segment> Segmenter::halves(const Segment& segment) const {
  const std::u32string_view text = segment.passage.text();
  const std::optional<std::size_t> at = cut_point(text, text.size() / 2, _glossary.find(text));
  return at ? encoded(split_at(segment, *at)) : std::vector<Segment>();
}

std::vector<Segment> Segmenter::around_spans(const Segment& segment) const {
  return encoded(split_at_spans(segment, [](const Span& /*span*/) { return true; }));
}

std::vector<Segment> Segmenter::with_fixed_terms(const Segment& segment) const {
  Segment fixed = segment;
  fixed.passage = with_targets(segment.passage, _glossary.find(segment.passage.text()), /*as_spans=*/true);
  return encoded({std::move(fixed)});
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
