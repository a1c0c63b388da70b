#include "plugins/asr/whisper/conventions.h"

#include <nlohmann/json.hpp>

#include "plugins/asr/whisper/languages.h"
#include "zoo/text.h"

namespace zoo::speech {

// NOLINTNEXTLINE(misc-use-internal-linkage): they are found by argument-dependent lookup.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WhisperTokens, end, start, languages, translate, transcribe, previous,
                                   no_speech, no_timestamps, suppressed, suppressed_first)

}  // namespace zoo::speech

namespace zoo::asr {

// NOLINTNEXTLINE(misc-use-internal-linkage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Generation, language, translates, has_timestamps, repetition_penalty,
                                   no_repeat_ngram)

WhisperConventions WhisperConventions::fresh(const std::string& language) {
  constexpr search::Token end = byte_tokens;
  return {{end, end + 1, 1, end + 3, end + 4, end + 5, end + 6, end + 7, {}, {end}},
          {language_code(language)}};
}

WhisperConventions WhisperConventions::from_asset(const std::string& asset) {
  const nlohmann::json json = nlohmann::json::parse(asset);
  return {json.at("tokens"), json.at("languages"), json.at("spellings"),
          json.value("generation", Generation()),
          json.value("alignment_heads", std::vector<speech::AttentionHead>())};
}

std::string WhisperConventions::to_asset() const {
  return nlohmann::json{{"tokens", tokens},
                        {"languages", languages},
                        {"spellings", spellings},
                        {"generation", generation},
                        {"alignment_heads", alignment_heads}}
      .dump();
}

std::optional<search::Token> WhisperConventions::language_token(const std::string& language,
                                                                const std::string& place) const {
  const std::string code = language_code(language);
  if (languages.empty() && code == "en") return std::nullopt;
  const auto found = std::ranges::find(languages, code);
  if (found != languages.end()) return tokens.start + 1 + (found - languages.begin());
  throw InputError(cat(place, ": the model knows no language ", quote(language), ". It knows ",
                       languages.empty() ? "en" : join(languages), '.'));
}

std::string WhisperConventions::language_of(search::Token token) const {
  return languages.empty() ? "en" : languages.at(token - tokens.start - 1);
}

}  // namespace zoo::asr
