#pragma once

#include "models/speech/token_times.h"
#include "models/speech/whisper_search.h"
#include "zoo/family.h"

namespace zoo::asr {

/// What a checkpoint's makers ask of its search.
struct Generation {
  std::string language;  ///< Empty to detect it.
  bool translates = false;
  bool has_timestamps = false;
  double repetition_penalty = 1;
  std::int64_t no_repeat_ngram = 0;
};

/// What a Whisper model knows beside its weights and vocabulary.
struct WhisperConventions {
  static constexpr const char* asset_name = "whisper.json";
  static constexpr std::int64_t timestamps = 1501;
  static constexpr search::Token byte_tokens = 256;

  speech::WhisperTokens tokens;
  std::vector<std::string> languages;                         ///< Their codes, in the order of their ids.
  std::map<std::string, std::string, std::less<>> spellings;  ///< British to American.
  Generation generation;
  std::vector<speech::AttentionHead> alignment_heads;  ///< Those that follow the sound, if they are known.

  /// For a vocabulary of single bytes, to train from scratch.
  static WhisperConventions fresh(const std::string& language);
  bool is_fresh() const { return tokens.end == byte_tokens; }
  static WhisperConventions from_asset(const std::string& asset);
  std::string to_asset() const;

  /// `language` is a code or a name. Throws an InputError that starts with `place` if the model lacks that
  /// language. Nothing if it is English-only.
  std::optional<search::Token> language_token(const std::string& language, const std::string& place) const;
  std::string language_of(search::Token token) const;
};

}  // namespace zoo::asr
