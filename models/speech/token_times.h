#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "models/search/options.h"
#include "models/speech/recogniser.h"

namespace zoo::speech {

/// A token is heard in the encoder's frames [begin, end).
struct TimedToken {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  float probability = 0;
};

/// The likeliest way for `frames`, CTC's log-probabilities, to spell `tokens`. They must be enough for that.
std::vector<TimedToken> align_by_ctc(const at::Tensor& frames, std::span<const search::Token> tokens,
                                     search::Token blank);

/// A decoder's layer, and a head of its cross-attention.
using AttentionHead = std::array<std::int64_t, 2>;

/// What a decoder reads to time a text.
struct Dictation {
  std::vector<search::Token> prompt;
  std::vector<search::Token> text;
  search::Token end = 0;  ///< The tokens of text lie below it.
};

/// Whisper's method: dynamic time warping over what `heads` attend to in the first `frames` rows of one
/// sequence's `memory`. Each token ends where the next begins. The decoder must be a Transformer's.
std::vector<TimedToken> align_by_attention(const Decoder& decoder, const at::Tensor& memory,
                                           std::int64_t frames, const Dictation& dictation,
                                           std::span<const AttentionHead> heads);

}  // namespace zoo::speech
