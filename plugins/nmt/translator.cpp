#include "plugins/nmt/translator.h"

#include <algorithm>

#include "models/search/batched_search.h"
#include "models/transformer/encoder_decoder_steps.h"
#include "plugins/nmt/placeholders.h"
#include "plugins/nmt/settings.h"
#include "plugins/nmt/stand_ins.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// A single line may hold a whole book, so its segments are batched too.
constexpr std::size_t least_segments_at_once = 32;
/// A narrower beam has no room for hypotheses that put a stand-in off, or that go round a word.
constexpr std::int64_t least_helped_beam = 8;

// A translation is far too short under this share of the usual length. That says little of a short source, or
// of a model that shortens everything.
constexpr double short_share = 0.55;
constexpr double least_judged_extent = 40;
constexpr double least_judged_ratio = 0.4;
constexpr double least_halved_extent = 60;
constexpr double most_added_repetition = 0.35;

bool has_token(std::span<const Token> tokens, Token token) {
  return std::ranges::find(tokens, token) != tokens.end();
}

/// Whether `text` has a word of `marked` with only its unknown token left out: "pfel" for "⁇pfel".
bool has_remains(std::string_view text, std::string_view marked) {
  static const Pattern word(R"([\w\x{2047}]+)");
  static const Pattern mark(R"(\x{2047})");
  const std::vector<std::string_view> words = word.find_all(text);
  return std::ranges::any_of(word.find_all(marked), [&](std::string_view damaged) {
    const std::string remains = fold(mark.replace(damaged, ""));
    const auto is_remains = [&](std::string_view other) {
      // It may be inflected otherwise.
      return remains.size() > 3 ? fold(other).starts_with(remains.substr(0, 4)) : fold(other) == remains;
    };
    return !mark.find_all(damaged).empty() && std::ranges::any_of(words, is_remains);
  });
}

/// The share of its runs of four tokens that came before.
double repetition_in(std::span<const Token> tokens) {
  constexpr std::size_t run = 4;
  if (tokens.size() < 4 * run) return 0;
  std::vector<std::array<Token, run>> runs(tokens.size() + 1 - run);
  for (std::size_t i = 0; i < runs.size(); ++i) std::ranges::copy(tokens.subspan(i, run), runs[i].begin());
  std::ranges::sort(runs);
  return static_cast<double>(std::ranges::unique(runs).size()) / static_cast<double>(runs.size());
}

/// Small numbers may be spelt out and a currency named, and the marks within a number differ by language.
bool changes_figures(std::string_view source, std::string_view target) {
  static const Pattern number(R"([0-9](?:[.,]?[0-9]){2,})");
  static const Pattern others("[^0-9]+");
  static const Pattern currency(R"(\p{Sc})");
  const auto is_lost = [&](std::string_view found) {
    return others.replace(target, "").find(others.replace(found, "")) == std::string::npos;
  };
  const std::vector<std::string_view> given = currency.find_all(source);
  const std::vector<std::string_view> written = given.empty() ? given : currency.find_all(target);
  return std::ranges::any_of(number.find_all(source), is_lost) ||
         (written.size() >= given.size() && !std::ranges::all_of(given, [&](std::string_view sign) {
            return std::ranges::count(written, sign) > 0;
          }));
}

double extent_of_spans(const Passage& passage) {
  double extent = 0;
  for (const Span& span : passage.spans()) extent += extent_of(span.text);
  return extent;
}

}  // namespace

/// One way to show the model a segment, and what came of it.
struct Translator::Trial {
  const Segment* segment;
  std::optional<StandIns> stand_ins;
  std::vector<Token> tokens;
  std::vector<std::vector<Token>> required;
  std::int64_t free_length = 0;  // Of the best hypothesis without constraints.
  std::optional<Translation> result;
};

Translator::Translator(const transformer::EncoderDecoder& network, const Vocabularies& vocabularies,
                       const Settings& settings)
    : _network(network),
      _segmenter(vocabularies, read_settings<DecodeSettings>(settings)),
      _source(vocabularies.source),
      _target(vocabularies.target),
      _length_ratio(vocabularies.length_ratio),
      _positions(vocabularies.positions),
      _mends(read_settings<DecodeSettings>(settings).protection != DecodeSettings::Protection::None) {
  const auto add_decoding = [&](const Settings& chosen) {
    search::Options& options = _decodings.emplace_back(read_settings<DecodeSettings>(chosen)).options;
    options.beam_size = std::max(options.beam_size, options.n_best);
    options.start = _target.start();
    options.end = _target.end();
    options.banned = _target.markers();
    // A model that has learnt to write it would, if it could not, write the rest of the word without it.
    if (has_token(_target.encode(unknown_text), _target.unknown())) {
      std::erase(options.banned, _target.unknown());
    }
    options.banned_phrases = vocabularies.generation.banned_phrases;
    const std::vector<Token>& language = _segmenter.prefixer().target_language();
    options.opening = language.empty() ? vocabularies.generation.opening : language;
  };
  for (const Generation::Task& task : vocabularies.generation.tasks) {
    add_decoding(task.laid_over(settings, vocabularies.is_trained_here));
  }
  add_decoding(settings);
}

const DecodeSettings& Translator::decoding_of(const Segment& segment) const {
  return _decodings[segment.prompt.task.value_or(_decodings.size() - 1)];
}

bool Translator::suits(const Segment& segment, Help help) const {
  return help != Help::None || segment.passage.spans().empty() ||
         (segment.tokens.size() <= _segmenter.max_tokens(segment) &&
          !has_token(segment.tokens, _source.unknown()));
}

std::vector<Translator::Hypotheses> Translator::search(std::span<Trial* const> trials,
                                                       const search::Options& options) const {
  std::vector<std::vector<Token>> sources;
  std::vector<search::Input> inputs;
  for (const Trial* trial : trials) {
    const Prompt& prompt = trial->segment->prompt;
    std::vector<Token>& tokens = sources.emplace_back(prompt.lead);
    tokens.insert(tokens.end(), trial->tokens.begin(), trial->tokens.end());
    tokens.push_back(_source.end());
    const DecodeSettings& decoding = decoding_of(*trial->segment);
    const auto by_ratio = std::max(
        10 + static_cast<std::int64_t>(decoding.max_ratio * static_cast<double>(trial->tokens.size())),
        options.min_length);
    std::int64_t limit = decoding.max_length.value_or(by_ratio);
    if (prompt.is_translation) limit = std::min(limit, by_ratio);
    if (!trial->required.empty()) limit = std::min(limit, 2 + (trial->free_length * 5 / 4));
    std::int64_t room = _positions - 1 - std::ssize(options.opening);
    for (const std::vector<Token>& phrase : trial->required) room -= std::ssize(phrase);
    inputs.push_back({std::min(limit, room), std::ssize(tokens), trial->required});
  }
  return search::batched_search(
      [&] { return std::make_unique<transformer::EncoderDecoderSteps>(_network, sources); }, inputs,
      _batch_size, options);
}

void Translator::run(std::vector<Trial*> trials, Help help, bool avoids_unknown) const {
  std::ranges::stable_sort(trials, {}, [](const Trial* trial) {
    return std::pair(trial->segment->prompt.task, -std::ssize(trial->tokens));
  });
  for (std::span<Trial* const> rest = trials; !rest.empty();) {
    const DecodeSettings& decoding = decoding_of(*rest[0]->segment);
    const auto is_alike = [&](const Trial* trial) { return &decoding_of(*trial->segment) == &decoding; };
    const std::span<Trial* const> batch(rest.begin(), std::ranges::find_if_not(rest, is_alike));
    rest = rest.subspan(batch.size());

    search::Options options = decoding.options;
    if (help == Help::Constraints || avoids_unknown) {
      options.beam_size = std::max(options.beam_size, least_helped_beam);
    }
    if (help != Help::None || avoids_unknown) options.n_best = options.beam_size;
    // Else a hypothesis would ramble, to spread the cost of an unlikely stand-in over more tokens.
    if (help == Help::Constraints) options.length_penalty = 0;
    if (avoids_unknown) options.banned.push_back(_target.unknown());
    const std::vector<Hypotheses> found = search(batch, options);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (help == Help::StandIns && !found[i].empty()) batch[i]->free_length = std::ssize(found[i][0].tokens);
      if (auto translation = accept(*batch[i], found[i])) batch[i]->result = std::move(translation);
    }
  }
}

/// The hypotheses that have all spans, and that do better than a result with an unknown token, if there is
/// one.
std::optional<Translation> Translator::accept(const Trial& trial, const Hypotheses& hypotheses) const {
  const Segment& segment = *trial.segment;
  const bool is_strict = segment.prompt.is_translation;
  const std::optional<Translation>& marked = trial.result;
  Translation translation{.candidates = {}};
  for (const auto& [tokens, score, is_cut] : hypotheses) {
    std::optional<std::string> text = spell_out(tokens, _target);
    if (trial.stand_ins) text = trial.stand_ins->restore(*text, is_strict);
    if (!text || (is_strict && !is_intact(*text, segment.passage))) continue;
    if (is_cut && (marked || !trial.required.empty())) continue;
    if (marked && has_remains(*text, marked->candidates[0].text)) continue;
    if (translation.candidates.empty()) {
      const bool stands_in = trial.stand_ins && trial.stand_ins->are_unknown_tokens() && is_strict;
      if (!stands_in &&
          (has_token(tokens, _target.unknown()) || has_token(trial.tokens, _source.unknown()))) {
        translation.flags.insert(Flag::Unknown);
      }
      if (is_cut) translation.flags.insert(Flag::Cut);
    }
    translation.candidates.push_back({*std::move(text), score, tokens});
    if (std::ssize(translation.candidates) == decoding_of(segment).options.n_best) break;
  }
  return translation.candidates.empty() ? std::nullopt : std::optional(std::move(translation));
}

void Translator::assess(const Segment& segment, Translation& translation) const {
  if (segment.is_part) translation.flags.insert(Flag::InParts);
  if (!segment.prompt.is_translation) return;
  static const Pattern letter(R"(\p{L})");
  for (const Span& span : segment.passage.spans()) {
    if (span.kind == Span::Kind::Word && !letter.find_all(span.text).empty()) {
      translation.flags.insert(Flag::Copied);
    }
  }
  if (changes_figures(segment.passage.written(), translation.candidates[0].text)) {
    translation.flags.insert(Flag::Figures);
  }
  const double copied = extent_of_spans(segment.passage);
  const double source = extent_of(segment.passage.written()) - copied;
  const double target = extent_of(translation.candidates[0].text) - copied;
  const bool is_judged = source >= least_judged_extent && _length_ratio >= least_judged_ratio;
  if (!segment.is_copied() && (is_judged ? target < short_share * _length_ratio * source : target <= 0)) {
    translation.flags.insert(Flag::Short);
  }
  if (const double repetition = repetition_in(translation.candidates[0].tokens);
      repetition > most_added_repetition &&
      repetition > most_added_repetition + repetition_in(segment.tokens)) {
    translation.flags.insert(Flag::Repeats);
  }
}

std::vector<std::optional<Translation>> Translator::attempt(std::span<const Segment* const> segments) const {
  std::vector<Trial> trials;
  trials.reserve(segments.size());
  for (const Segment* segment : segments) {
    Trial& trial = trials.emplace_back(Trial{.segment = segment, .tokens = segment->tokens});
    if (segment->is_copied()) trial.result = Translation{.candidates = {{segment->passage.written()}}};
  }
  for (const Help help : {Help::None, Help::StandIns, Help::Constraints}) {
    std::vector<Trial*> chosen;
    for (Trial& trial : trials) {
      if (trial.result || !suits(*trial.segment, help)) continue;
      chosen.push_back(&trial);
      if (help == Help::None) continue;
      const StandIns& stand_ins = trial.stand_ins.emplace(trial.segment->passage, _source, _target);
      trial.tokens = _source.encode(stand_ins.text());
      if (help == Help::Constraints) trial.required = stand_ins.phrases();
    }
    run(chosen, help, /*avoids_unknown=*/false);

    // In place of a whole word, the next best would only be a guess.
    if (!_mends || !_target.spelling(_target.unknown()).empty()) continue;
    std::erase_if(chosen, [](const Trial* trial) {
      return !trial->result || !trial->result->flags.contains(Flag::Unknown);
    });
    run(chosen, help, /*avoids_unknown=*/true);
  }
  std::vector<std::optional<Translation>> results;
  results.reserve(trials.size());
  for (Trial& trial : trials) results.push_back(std::move(trial.result));
  return results;
}

std::vector<Translation> Translator::translate(std::span<const Segment* const> segments, int halvings) const {
  std::vector<std::optional<Translation>> found = attempt(segments);
  const auto is_partial = [](const Translation& translation) {
    return translation.flags.contains(Flag::Short) || translation.flags.contains(Flag::Repeats) ||
           translation.flags.contains(Flag::Cut);
  };
  std::vector<std::vector<Segment>> parts(segments.size());
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const Segment& segment = *segments[i];
    std::optional<Translation>& whole = found[i];
    if (!whole) {
      if (!segment.passage.spans().empty()) parts[i] = _segmenter.around_spans(segment);
      continue;
    }
    assess(segment, *whole);
    if (_mends && halvings > 0 && segment.prompt.is_translation && is_partial(*whole) &&
        extent_of(segment.passage.written()) >= least_halved_extent) {
      parts[i] = _segmenter.halves(segment);
    }
  }
  std::vector<Translation> results = translate_wholes(parts, halvings - 1);
  for (std::size_t i = 0; i < segments.size(); ++i) {
    std::optional<Translation>& whole = found[i];
    if (!whole) {
      results[i].flags.insert(parts[i].empty() ? Flag::Short : Flag::Placeholders);
    } else if (parts[i].empty() || is_partial(results[i])) {
      results[i] = *std::move(whole);
    }
  }
  return results;
}

std::vector<Translation> Translator::translate_wholes(const std::vector<std::vector<Segment>>& wholes,
                                                      int halvings) const {
  std::vector<const Segment*> segments;
  for (const std::vector<Segment>& whole : wholes) {
    for (const Segment& segment : whole) segments.push_back(&segment);
  }
  std::vector<Translation> pieces;
  const std::size_t at_once = std::max(2 * wholes.size(), least_segments_at_once);
  for (std::size_t first = 0; first < segments.size(); first += at_once) {
    std::ranges::move(
        translate(std::span(segments).subspan(first, std::min(at_once, segments.size() - first)), halvings),
        std::back_inserter(pieces));
  }
  std::vector<Translation> translations(wholes.size());
  for (std::size_t i = 0, piece = 0; i < wholes.size(); ++i) {
    for (const Segment& segment : wholes[i]) translations[i].append(pieces[piece++], segment.is_attached);
  }
  return translations;
}

std::vector<Translation> Translator::translate_lines(std::span<const std::string> lines) const {
  std::vector<std::vector<Segment>> wholes(lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    for (Segment& sentence : _segmenter.sentences(lines[i])) {
      std::ranges::move(_segmenter.encode(std::move(sentence)), std::back_inserter(wholes[i]));
    }
  }
  return translate_wholes(wholes, most_halvings);
}

}  // namespace zoo::nmt
