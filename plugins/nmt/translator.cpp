#include "plugins/nmt/translator.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "models/search/batched_search.h"
#include "models/search/forced_steps.h"
#include "plugins/nmt/flaws.h"
#include "plugins/nmt/glossary/annotation.h"
#include "plugins/nmt/placeholders.h"
#include "plugins/nmt/settings.h"
#include "plugins/nmt/stand_ins.h"
#include "plugins/nmt/tags.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// A single line may hold a whole book, so its segments are batched too.
constexpr std::size_t least_segments_at_once = 32;
/// A narrower beam has no room for hypotheses that put a stand-in off, or that go round a word.
constexpr std::int64_t least_helped_beam = 8;
/// The search widens it by itself, for each token of the terms.
constexpr std::int64_t least_guided_beam = 4;
/// Terms that have so many tokens more than one each are rare, and would seldom come by themselves.
constexpr std::size_t extra_tokens_of_rare_terms = 2;
constexpr double least_halved_extent = 60;
/// In placing tags. The rest of a longer text goes by its length.
constexpr std::int64_t most_probed_tokens = 512;
constexpr std::int64_t most_probes_at_once = 64;

bool has_token(std::span<const Token> tokens, Token token) {
  return std::ranges::find(tokens, token) != tokens.end();
}

/// Whether a segment opens with a sign, as a comma, and its translation with a word, which needs a blank.
bool has_lost_sign(const Segment& segment, const Translation& translation) {
  const std::u32string_view source = segment.passage.text();
  const std::u32string target = to_code_points(translation.candidates[0].text);
  return !source.empty() && segment.passage.span(source[0]) == nullptr && !is_word_character(source[0]) &&
         !target.empty() && is_word_character(target[0]);
}

}  // namespace

/// One way to show the model a segment, and what came of it.
struct Translator::Trial {
  const Segment* segment;
  std::vector<Term> terms;
  std::optional<StandIns> stand_ins;
  std::vector<Token> tokens;
  std::vector<std::vector<Token>> required;
  std::optional<Wording> wording;
  bool is_guided = false;                   // Else the wording is only checked afterwards.
  bool is_forced = false;                   // The search puts in what the model would have left out.
  std::optional<std::int64_t> free_length;  // Of the best hypothesis without constraints.
  std::optional<Translation> result;

  bool has_rare_terms() const {
    return wording && wording->goal() >= terms.size() + extra_tokens_of_rare_terms;
  }
};

/// A segment that the model is shown without its numbered tags.
struct Translator::Untagged {
  std::size_t index;
  Tags tags;
  Segment bare;
};

Translator::Translator(StepFactory steps, const Vocabularies& vocabularies, const Settings& settings,
                       Judge judge)
    : _steps(std::move(steps)),
      _judge(std::move(judge)),
      _segmenter(vocabularies, settings),
      _source(vocabularies.source),
      _target(vocabularies.target),
      _wording{.vocabulary = vocabularies.target},
      _length_ratio(vocabularies.length_ratio),
      _positions(vocabularies.positions),
      _mends(read_settings<DecodeSettings>(settings).protection != DecodeSettings::Protection::None) {
  const auto terms = read_settings<TermSettings>(settings);
  _wording.banned = PhraseFinder(terms.banned, terms.matching);
  _wording.inflects = terms.inflects;
  _reads_annotations = terms.term_share > 0;
  _copies_terms = !vocabularies.is_trained_here;

  const auto add_decoding = [&](const Settings& chosen) {
    search::Options& options = _decodings.emplace_back(read_settings<DecodeSettings>(chosen)).options;
    options.n_best = std::max(options.n_best, _judge.candidates());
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
  const std::vector<Span>& spans = segment.passage.spans();
  if (help != Help::None) return help == Help::Constraints || !spans.empty();
  return spans.empty() || (segment.tokens.size() <= _segmenter.max_tokens(segment) &&
                           !has_token(segment.tokens, _source.unknown()) &&
                           std::ranges::count(spans, Span::Kind::Fixed, &Span::kind) == 0);
}

void Translator::prepare(Trial& trial, Help help) const {
  const Segment& segment = *trial.segment;
  std::string start = segment.start;
  if (help != Help::None) {
    const bool shows_targets = help == Help::Constraints && _copies_terms && !_reads_annotations;
    const Passage shown =
        shows_targets ? with_targets(segment.passage, trial.terms, /*as_spans=*/false) : segment.passage;
    if (shown.spans().empty()) {
      trial.tokens = _source.encode(shown.written());
    } else {
      StandIns& stand_ins = trial.stand_ins.emplace(shown, _source, _target);
      trial.tokens = _source.encode(stand_ins.text());
      start = stand_ins.hide(std::move(start));
      if (help == Help::Constraints) trial.required = stand_ins.phrases();
    }
  }
  trial.wording.emplace(_wording, trial.terms, start);
  trial.is_guided = help == Help::Constraints || !start.empty();
  trial.is_forced = help == Help::Constraints && !(trial.required.empty() && trial.terms.empty());
}

std::vector<Token> Translator::framed(const Prompt& prompt, std::span<const Token> tokens) const {
  std::vector<Token> source = prompt.lead;
  source.insert(source.end(), tokens.begin(), tokens.end());
  source.push_back(_source.end());
  return source;
}

std::vector<Translator::Hypotheses> Translator::search(std::span<Trial* const> trials,
                                                       const search::Options& options) const {
  std::vector<std::vector<Token>> sources;
  std::vector<search::Input> inputs;
  std::vector<const search::Guide*> guides;
  for (const Trial* trial : trials) {
    const Prompt& prompt = trial->segment->prompt;
    std::vector<Token>& tokens = sources.emplace_back(framed(prompt, trial->tokens));
    for (const Term& term : trial->terms) {
      if (_reads_annotations) annotate(tokens, term.entry->targets[0], _source, _positions);
    }
    const search::Guide* guide =
        guides.emplace_back(trial->is_guided && trial->wording ? &*trial->wording : nullptr);
    const DecodeSettings& decoding = decoding_of(*trial->segment);
    const auto by_ratio = std::max(
        10 + static_cast<std::int64_t>(decoding.max_ratio * static_cast<double>(trial->tokens.size())),
        options.min_length);
    std::int64_t limit = decoding.max_length.value_or(by_ratio);
    if (prompt.is_translation) limit = std::min(limit, by_ratio);
    if (trial->is_forced && trial->free_length) limit = std::min(limit, 2 + (*trial->free_length * 5 / 4));
    std::int64_t room = _positions - 1 - std::ssize(options.opening);
    for (const std::vector<Token>& phrase : trial->required) room -= std::ssize(phrase);
    if (guide != nullptr) room -= static_cast<std::int64_t>(guide->opening().size() + guide->goal());
    inputs.push_back({std::min(limit, room), std::ssize(tokens), trial->required});
  }
  return search::batched_search([&] { return _steps(sources); }, inputs, _batch_size, options, guides);
}

void Translator::run(std::vector<Trial*> trials, Help help, bool avoids_unknown) const {
  const auto kind_of = [](const Trial* trial) {
    return std::pair(trial->segment->prompt.task, trial->stand_ins.has_value());
  };
  std::ranges::stable_sort(
      trials, {}, [&](const Trial* trial) { return std::pair(kind_of(trial), -std::ssize(trial->tokens)); });
  for (std::span<Trial* const> rest = trials; !rest.empty();) {
    const DecodeSettings& decoding = decoding_of(*rest[0]->segment);
    const auto is_alike = [&](const Trial* trial) { return kind_of(trial) == kind_of(rest[0]); };
    const std::span<Trial* const> batch(rest.begin(), std::ranges::find_if_not(rest, is_alike));
    rest = rest.subspan(batch.size());

    search::Options options = decoding.options;
    if (help == Help::Constraints || avoids_unknown) {
      const bool is_for_wording = !batch[0]->stand_ins && !avoids_unknown;
      options.beam_size = std::max(options.beam_size, is_for_wording ? least_guided_beam : least_helped_beam);
    }
    // Some may yet be turned down.
    if (batch[0]->stand_ins || avoids_unknown) options.n_best = options.beam_size;
    // Else a hypothesis would ramble, to spread the cost of an unlikely term or stand-in over more tokens.
    if (help == Help::Constraints) options.length_penalty = 0;
    if (avoids_unknown) options.banned.push_back(_target.unknown());
    const std::vector<Hypotheses> found = search(batch, options);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (help != Help::Constraints && !found[i].empty()) {
        batch[i]->free_length = std::ssize(found[i][0].tokens);
      }
      if (auto translation = accept(*batch[i], found[i])) batch[i]->result = std::move(translation);
    }
  }
}

/// The hypotheses that have all spans and the right wording, and that do better than a result with an unknown
/// token, if there is one.
std::optional<Translation> Translator::accept(const Trial& trial, const Hypotheses& hypotheses) const {
  const Segment& segment = *trial.segment;
  const bool is_strict = segment.prompt.is_translation;
  const std::optional<Translation>& marked = trial.result;
  Translation translation{.candidates = {}};
  for (const auto& [tokens, score, is_cut] : hypotheses) {
    std::optional<std::string> text = trial.wording ? trial.wording->read(tokens) : std::nullopt;
    if (text && trial.stand_ins) text = trial.stand_ins->restore(*text, is_strict);
    if (!text || (is_strict && !is_intact(*text, segment.passage))) continue;
    if (is_cut && (marked || trial.is_forced)) continue;
    // The judge may put any candidate first, so none may have a flaw that the first one's flags lack.
    if (_judge.candidates() > 1 && !translation.candidates.empty() &&
        (is_cut || std::ranges::count(tokens, _target.unknown()) !=
                       std::ranges::count(translation.candidates[0].tokens, _target.unknown()))) {
      continue;
    }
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

std::vector<std::optional<Translation>> Translator::attempt(std::span<const Segment* const> segments) const {
  std::vector<Trial> trials;
  trials.reserve(segments.size());
  for (const Segment* segment : segments) {
    Trial& trial = trials.emplace_back(Trial{.segment = segment,
                                             .terms = _segmenter.glossary().find(segment->passage.text()),
                                             .tokens = segment->tokens});
    if (segment->is_copied()) trial.result = Translation{.candidates = {{segment->passage.written()}}};
  }
  for (const Help help : {Help::None, Help::StandIns, Help::Constraints}) {
    std::vector<Trial*> chosen;
    for (Trial& trial : trials) {
      if (trial.result || !suits(*trial.segment, help)) continue;
      prepare(trial, help);
      if (help == Help::Constraints || _reads_annotations || !trial.has_rare_terms()) {
        chosen.push_back(&trial);
      }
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

std::vector<Translation> Translator::translate_and_mend(std::span<const Segment* const> segments,
                                                        int halvings) const {
  std::vector<std::optional<Translation>> found = attempt(segments);
  _judge.review(segments, found);
  const auto has_terms = [&](const Segment& segment) {
    return !_segmenter.glossary().find(segment.passage.text()).empty();
  };
  std::vector<std::vector<Segment>> parts(segments.size());
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const Segment& segment = *segments[i];
    std::optional<Translation>& whole = found[i];
    if (!whole) {
      if (has_terms(segment)) {
        parts[i] = _segmenter.with_fixed_terms(segment);
      } else if (!segment.passage.spans().empty()) {
        parts[i] = _segmenter.around_spans(segment);
      }
      continue;
    }
    flag_flaws(segment, _length_ratio, *whole);
    if (_mends && halvings > 0 && segment.prompt.is_translation && segment.start.empty() &&
        is_partial(*whole) && extent_of(segment.passage.written()) >= least_halved_extent) {
      parts[i] = _segmenter.halves(segment);
    }
  }
  std::vector<Translation> results = translate_wholes(parts, halvings - 1);
  for (std::size_t i = 0; i < segments.size(); ++i) {
    std::optional<Translation>& whole = found[i];
    if (!whole) {
      const Flag cause = has_terms(*segments[i]) ? Flag::Terms : Flag::Placeholders;
      results[i].flags.insert(parts[i].empty() ? Flag::Short : cause);
    } else if (parts[i].empty() || is_partial(results[i])) {
      results[i] = *std::move(whole);
    }
    if (!results[i].candidates[0].text.starts_with(trim(segments[i]->start))) {
      results[i].flags.insert(Flag::Prefix);
    }
  }
  return results;
}

void Translator::put_tags_back(std::span<const Untagged> sentences,
                               std::span<Translation> translations) const {
  const search::Options& options = _decodings.back().options;
  const auto most_tokens = static_cast<std::size_t>(std::min(most_probed_tokens, _positions - 1));
  std::vector<Alignment> alignments;
  std::vector<std::size_t> first_probes;
  std::vector<std::vector<Token>> sources;
  std::vector<std::vector<Token>> targets;
  for (const auto& [index, tags, bare] : sentences) {
    for (const Translation::Candidate& candidate : translations[index].candidates) {
      const Alignment& alignment =
          alignments.emplace_back(candidate.text, tags.anchors(_segmenter.glossary()), _target);
      first_probes.push_back(sources.size());
      std::vector<Token> target = options.opening;
      std::ranges::copy(alignment.tokens(), std::back_inserter(target));
      target.resize(std::clamp<std::size_t>(target.size(), 1, most_tokens), _target.end());
      for (const std::string& probe : tags.probes()) {
        std::vector<Token> tokens = _source.encode(probe);
        tokens.resize(std::min(tokens.size(), _segmenter.max_tokens(bare)));
        sources.push_back(framed(bare.prompt, tokens));
        targets.push_back(target);
      }
    }
  }
  std::vector<std::vector<float>> probed = search::forced_steps(*_steps(sources), targets, options.start,
                                                                std::min(_batch_size, most_probes_at_once));
  for (std::vector<float>& one : probed) one.erase(one.begin(), one.begin() + std::ssize(options.opening));
  for (std::size_t next = 0; const Untagged& sentence : sentences) {
    for (Translation::Candidate& candidate : translations[sentence.index].candidates) {
      candidate.text =
          sentence.tags.put_into(alignments[next], std::span(probed).subspan(first_probes[next]));
      ++next;
    }
  }
}

std::vector<Translation> Translator::translate(std::span<const Segment* const> segments, int halvings) const {
  std::vector<Untagged> untagged;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const Segment& segment = *segments[i];
    if (!segment.hides_tags()) continue;
    auto& [index, tags, bare] = untagged.emplace_back(Untagged{i, Tags(segment.passage), segment});
    bare.passage = tags.bare();
    bare.tokens = _source.encode(bare.passage.written());
  }
  std::vector<const Segment*> shown(segments.begin(), segments.end());
  for (const Untagged& sentence : untagged) shown[sentence.index] = &sentence.bare;
  std::vector<Translation> translations = translate_and_mend(shown, halvings);
  if (!untagged.empty()) put_tags_back(untagged, translations);
  return translations;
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
    for (const Segment& segment : wholes[i]) {
      const Translation& next = pieces[piece++];
      translations[i].append(next, segment.is_attached && !has_lost_sign(segment, next));
    }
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
