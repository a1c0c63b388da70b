#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "zoo/vocabulary.h"

namespace zoo::nmt {

/// Why a translation deserves a second look.
enum class Flag : std::uint8_t {
  InParts,
  Copied,
  Unknown,
  Placeholders,
  Short,
  Repeats,
  Cut,
  Figures,
  Terms,
  Prefix,
  Poor
};

struct FlagSpec {
  const char* name;
  const char* where;  ///< These two are for the log.
  const char* what;
};

/// In the order of Flag.
inline constexpr std::array<FlagSpec, 11> flag_specs{{
    {"in_parts", "long or difficult sentences", "a sentence was translated in parts"},
    {"copied", "the vocabulary", "a word that it cannot spell was copied, not translated"},
    {"unknown", "the vocabulary", "the model read or wrote an unknown token, which shows as \u2047 or <unk>"},
    {"placeholders", "placeholders",
     "the search could not place them, so the text between was translated in bits"},
    {"short", "text may be missing", "the translation is far shorter than its source"},
    {"repeats", "text may be missing", "the translation repeats itself, which its source does not"},
    {"cut", "decode.max_ratio and decode.max_length",
     "the translation was stopped at the limit; if it loops, try decode.no_repeat_ngram"},
    {"figures", "check the figures", "a number or currency of the source is not in the translation"},
    {"terms", "decode.glossary", "the search could not place a term, so it was put in as a placeholder is"},
    {"prefix", "decode.target_prefix", "the translation could not be made to start with it"},
    {"poor", "decode.review_below", "the qe model thinks little of the translation"},
}};

/// Of a line, or of a stretch of one.
struct Translation {
  struct Candidate {
    std::string text;
    double score = 0;  ///< Summed over the segments.
    std::vector<Token> tokens;
  };

  std::vector<Candidate> candidates{Candidate{"", 0, {}}};  ///< The best first.
  std::set<Flag> flags;
  std::optional<double> quality;  ///< By `decode.qe`, of the worst segment.

  /// Each candidate goes on with the next segment's of the same rank, or with its last.
  void append(const Translation& next, bool is_attached);
};

}  // namespace zoo::nmt
