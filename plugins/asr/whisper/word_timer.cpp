#include "plugins/asr/whisper/word_timer.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "plugins/asr/words/word_times.h"
#include "zoo/pattern.h"

namespace zoo::asr {
namespace {

// The warping gives every pause to some word. These are OpenAI's rules for taking it away again.
constexpr double longest_typical_seconds = 0.7;
constexpr double timestamp_tolerance = 0.5;

/// The checkpoint's, or else all those of the upper half of the layers.
std::vector<speech::AttentionHead> heads_to_watch(const std::vector<speech::AttentionHead>& named,
                                                  const speech::Config& config) {
  // A distilled model may still name its teacher's.
  const auto exists = [&](const speech::AttentionHead& head) {
    return head[0] >= 0 && head[0] < config.decoder_layers && head[1] >= 0 && head[1] < config.layer.heads;
  };
  if (!named.empty() && std::ranges::all_of(named, exists)) return named;
  std::vector<speech::AttentionHead> upper;
  for (std::int64_t layer = config.decoder_layers / 2; layer < config.decoder_layers; ++layer) {
    for (std::int64_t head = 0; head < config.layer.heads; ++head) upper.push_back({layer, head});
  }
  return upper;
}

/// The median length of the words, and of the punctuation between them.
double typical_seconds(std::span<const Phrase> phrases, const Interval& all_tokens) {
  std::vector<double> lengths;
  double reached = all_tokens.begin;
  for (const Phrase& phrase : phrases) {
    for (const Word& word : phrase.words) {
      lengths.insert(lengths.end(), {word.begin - reached, word.end - word.begin});
      reached = word.end;
    }
  }
  lengths.push_back(all_tokens.end - reached);
  std::erase(lengths, 0.0);
  if (lengths.empty()) return 0;
  std::ranges::sort(lengths);
  return std::min((lengths[(lengths.size() - 1) / 2] + lengths[lengths.size() / 2]) / 2,
                  longest_typical_seconds);
}

void shorten_sentence_openings(std::span<Phrase> phrases, double typical) {
  static const Pattern sentence_end(R"([.!?\x{3002}\x{FF01}\x{FF1F}]$)");
  bool opens_sentence = false;
  for (Phrase& phrase : phrases) {
    for (Word& word : phrase.words) {
      if (opens_sentence) word.begin = std::max(word.begin, word.end - (2 * typical));
      opens_sentence = !sentence_end.find_all(word.text).empty();
    }
  }
}

/// The first two words may each hold some of a pause before them.
void shorten_after_pause(std::span<Word> words, double silent_since, double typical) {
  const double longest = 2 * typical;
  Word& first = words[0];
  const bool has_second = words.size() > 1;
  const bool is_long =
      first.end - first.begin > longest || (has_second && words[1].end - first.begin > 2 * longest);
  if (!is_long || first.end - silent_since <= 2 * longest) return;
  if (has_second && words[1].end - words[1].begin > longest) {
    first.end = words[1].begin = words[1].end - longest;
  }
  first.begin = first.end - longest;
}

/// Where a phrase's outer words reach far beyond its own timestamps, those are the better guess.
void heed_timestamps(Phrase& phrase, double typical) {
  Word& first = phrase.words.front();
  if (phrase.begin < first.end && phrase.begin - timestamp_tolerance > first.begin) {
    first.begin = std::min(first.end - typical, phrase.begin);
  }
  Word& last = phrase.words.back();
  if (phrase.end > last.begin && phrase.end + timestamp_tolerance < last.end) {
    last.end = std::max(last.begin + typical, phrase.end);
  }
}

}  // namespace

WordTimer::WordTimer(const speech::Decoder& decoder, const speech::Config& config,
                     const WhisperConventions& conventions, Lexicon lexicon)
    : _decoder(decoder),
      _tokens(conventions.tokens),
      _lexicon(std::move(lexicon)),
      _heads(heads_to_watch(conventions.alignment_heads, config)) {}

speech::Dictation WordTimer::dictation_of(std::span<const Phrase> phrases, const Window& window) const {
  speech::Dictation dictation{.prompt = {_tokens.start}, .end = _tokens.end};
  if (_tokens.languages > 0) {
    dictation.prompt.push_back(window.language);
    dictation.prompt.push_back(window.translates ? _tokens.translate : _tokens.transcribe);
  }
  dictation.prompt.push_back(_tokens.no_timestamps);
  for (const Phrase& phrase : phrases) {
    dictation.text.insert(dictation.text.end(), phrase.tokens.begin(), phrase.tokens.end());
  }
  return dictation;
}

void WordTimer::operator()(std::span<Phrase> phrases, const Window& window) const {
  if (phrases.empty()) return;
  const FrameClock clock{window.time.begin, speech::WhisperTokens::seconds_per_timestamp};
  const auto frames = std::clamp<std::int64_t>(
      std::llround((window.time.end - window.time.begin) / clock.frame_seconds), 1, window.memory.size(0));
  const std::vector<speech::TimedToken> times =
      speech::align_by_attention(_decoder, window.memory, frames, dictation_of(phrases, window), _heads);
  std::size_t first = 0;
  for (Phrase& phrase : phrases) {
    for (WrittenWord& written : split_words(phrase.tokens, _lexicon)) {
      phrase.words.push_back(timed_word(std::move(written), std::span(times).subspan(first), clock));
    }
    first += phrase.tokens.size();
  }

  const double typical = typical_seconds(phrases, {clock.begin, clock.time_of(times.back().end)});
  shorten_sentence_openings(phrases, typical);
  double silent_since = window.time.begin;
  for (Phrase& phrase : phrases) {
    if (phrase.words.empty()) continue;
    shorten_after_pause(phrase.words, silent_since, typical);
    heed_timestamps(phrase, typical);
    silent_since = phrase.words.back().end;
  }
  fit_to_words(phrases, window.time.begin, window.time.end);
}

}  // namespace zoo::asr
