#include "plugins/asr/wav2vec2/reading.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "models/speech/ctc.h"
#include "plugins/asr/text.h"

namespace zoo::asr {
namespace {

constexpr double phrase_pause_seconds = 0.5;
/// A letter shows for a frame or two, and its sound lasts longer.
constexpr double letter_margin_seconds = 0.1;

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

Recognition read_recording(const at::Tensor& frames, double frame_seconds, const Alphabet& alphabet,
                           const DecodeSettings& settings) {
  const at::Tensor likeliest = frames.argmax(1);
  const std::vector<Letters> phrases = find_phrases(
      {likeliest.const_data_ptr<Token>(), static_cast<std::size_t>(frames.size(0))}, frame_seconds, alphabet);
  const auto seconds = [&](std::int64_t frame) { return static_cast<double>(frame) * frame_seconds; };
  Recognition heard;
  for (std::size_t i = 0; i < phrases.size(); ++i) {
    const at::Tensor own = frames.slice(0, i == 0 ? 0 : phrases[i].first,
                                        i + 1 < phrases.size() ? phrases[i + 1].first : frames.size(0));
    const search::Hypothesis best =
        settings.is_ctc_greedy
            ? speech::ctc_greedy({own, ops::Ragged(std::vector{own.size(0)})}, alphabet.blank()).at(0)
            : speech::ctc_beam_search(own, alphabet.blank(), settings.options);
    std::string text = alphabet.decode(best.tokens);
    if (text.empty()) continue;
    const double penalty = settings.is_ctc_greedy ? 0 : settings.options.length_penalty;
    const Decoding decoding{
        .mean_log_probability = best.score * std::pow(best.tokens.size() + 1, penalty - 1),
        .compression_ratio = compression_ratio(text)};
    heard.phrases.push_back({std::max(seconds(phrases[i].first) - letter_margin_seconds, 0.0),
                             seconds(phrases[i].last + 1) + letter_margin_seconds, std::move(text),
                             best.tokens, decoding});
  }
  return heard;
}

}  // namespace

std::vector<Recognition> read_phrases(const transformer::Sequences& frames, double frame_seconds,
                                      const Alphabet& alphabet, const DecodeSettings& settings) {
  const at::Tensor rows = frames.rows.cpu();
  std::vector<Recognition> heard;
  heard.reserve(frames.spans.size());
  for (const auto [begin, size] : frames.spans) {
    heard.push_back(read_recording(rows.narrow(0, begin, size), frame_seconds, alphabet, settings));
  }
  return heard;
}

}  // namespace zoo::asr
