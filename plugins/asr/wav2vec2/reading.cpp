#include "plugins/asr/wav2vec2/reading.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <utility>

#include "models/speech/ctc.h"
#include "plugins/asr/text.h"
#include "plugins/asr/words/word_times.h"
#include "zoo/device.h"

namespace zoo::asr {
namespace {

constexpr double phrase_pause_seconds = 0.5;

/// The frames [first, last] from a phrase's first letter to its last.
struct Letters {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

std::vector<Letters> find_phrases(std::span<const Token> likeliest, double frame_seconds,
                                  const Alphabet& alphabet) {
  const std::int64_t pause = std::llround(phrase_pause_seconds / frame_seconds);
  std::vector<Letters> phrases;
  bool has_word_ended = false;
  for (std::int64_t frame = 0; frame < std::ssize(likeliest); ++frame) {
    const std::string& letter = alphabet.letter(likeliest[frame]);
    if (letter.empty()) continue;
    const bool starts_word = std::exchange(has_word_ended, letter == " ");
    if (has_word_ended) continue;
    if (phrases.empty() || (starts_word && frame - phrases.back().last > pause)) phrases.push_back({frame});
    phrases.back().last = frame;
  }
  return phrases;
}

Lexicon lexicon_of(const Alphabet& alphabet) {
  return {std::reduce(alphabet.block_sizes().begin(), alphabet.block_sizes().end()),
          [&](std::string_view text) { return alphabet.encode(text); },
          [&](Token token) -> const std::string& { return alphabet.letter(token); }};
}

}  // namespace

CtcTranscriber::CtcTranscriber(Network network, double frame_seconds, const Alphabet& alphabet,
                               const Settings& settings)
    : WordTranscriber(lexicon_of(alphabet), settings),
      _network(std::move(network)),
      _frame_seconds(frame_seconds),
      _alphabet(alphabet),
      _settings(read_settings<DecodeSettings>(settings)) {}

std::vector<Recognition> CtcTranscriber::operator()(const transformer::Sequences& samples,
                                                    const TranscriptionOptions& options) const {
  return read(_network({to_device(samples.rows), samples.spans}), options);
}

std::vector<Recognition> CtcTranscriber::read(const transformer::Sequences& frames,
                                              const TranscriptionOptions& options) const {
  const at::Tensor rows = frames.rows.cpu();
  const auto bias = bias_for(options);
  std::vector<Recognition> heard;
  heard.reserve(frames.spans.size());
  for (const auto [begin, size] : frames.spans) {
    heard.push_back(read_recording(rows.narrow(0, begin, size), *bias, options.has_word_times));
  }
  return heard;
}

Recognition CtcTranscriber::read_recording(const at::Tensor& frames, const search::PhraseBias& bias,
                                           bool has_word_times) const {
  const at::Tensor likeliest = frames.argmax(1);
  const std::vector<Letters> phrases =
      find_phrases({likeliest.const_data_ptr<Token>(), static_cast<std::size_t>(frames.size(0))},
                   _frame_seconds, _alphabet);
  const FrameClock clock{0, _frame_seconds};
  const bool is_greedy = _settings.is_ctc_greedy && bias.empty();
  Recognition heard;
  for (std::size_t i = 0; i < phrases.size(); ++i) {
    const std::int64_t first = i == 0 ? 0 : phrases[i].first;
    const at::Tensor own =
        frames.slice(0, first, i + 1 < phrases.size() ? phrases[i + 1].first : frames.size(0));
    const search::Hypothesis best =
        is_greedy ? speech::ctc_greedy({own, ops::Ragged(std::vector{own.size(0)})}, _alphabet.blank()).at(0)
                  : speech::ctc_beam_search(own, _alphabet.blank(), _settings.options, bias);
    std::string text = _alphabet.decode(best.tokens);
    if (text.empty()) continue;
    const double penalty = is_greedy ? 0 : _settings.options.length_penalty;
    const Decoding decoding{
        .mean_log_probability = best.score * std::pow(best.tokens.size() + 1, penalty - 1),
        .compression_ratio = compression_ratio(text)};
    heard.phrases.push_back({std::max(clock.time_of(phrases[i].first) - ctc_margin_seconds, 0.0),
                             clock.time_of(phrases[i].last + 1) + ctc_margin_seconds, std::move(text),
                             best.tokens, decoding});
    if (has_word_times) {
      time_words_by_ctc(heard.phrases.back(), own, {clock.time_of(first), _frame_seconds}, _alphabet.blank(),
                        lexicon());
    }
  }
  fit_to_words(heard.phrases, 0, clock.time_of(frames.size(0)));
  return heard;
}

}  // namespace zoo::asr
