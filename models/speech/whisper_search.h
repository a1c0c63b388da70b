#pragma once

#include <optional>

#include "models/search/phrase_bias.h"
#include "models/speech/recogniser.h"

namespace zoo::speech {

/// The ids that steer Whisper. Text lies below `end`, and timestamps from `no_timestamps + 1` on.
struct WhisperTokens {
  using Token = search::Token;
  static constexpr double seconds_per_timestamp = 0.02;

  Token end = 0;
  Token start = 0;
  std::int64_t languages = 0;  ///< Their ids follow `start`. An English-only model takes none, and no task.
  Token translate = 0;
  Token transcribe = 0;
  Token previous = 0;
  Token no_speech = 0;
  Token no_timestamps = 0;
  std::vector<Token> suppressed;
  std::vector<Token> suppressed_first;

  bool is_timestamp(Token token) const { return token > no_timestamps; }
  double seconds_of(Token token) const {
    return static_cast<double>(token - no_timestamps - 1) * seconds_per_timestamp;
  }
};

struct WhisperRequest {
  std::optional<search::Token> language;  ///< Detected from the sound if absent.
  bool translates = false;
  bool has_timestamps = false;
  std::vector<search::Token> context;  ///< Text that came before.
  search::Options options;  ///< The beam and its rules against repeating, none of which sampling has.
  double temperature = 0;  ///< Above 0 it samples, with chance that depends on nothing but the tokens so far.
};

struct WhisperResult {
  search::Hypothesis hypothesis;  ///< Its score is the mean log-probability.
  search::Token language = 0;
  float no_speech = 0;
  double temperature = 0;
  double bonus = 0;  ///< What the bias added to that score in the search.
};

/// One result for each sequence of `memory`, of at most that input's `max_length` tokens.
std::vector<WhisperResult> whisper_search(const Decoder& decoder, const Sequences& memory,
                                          std::span<const search::Input> inputs, const WhisperTokens& tokens,
                                          const WhisperRequest& request, const search::PhraseBias& bias);

}  // namespace zoo::speech
