#pragma once

#include <cstdint>
#include <vector>

namespace zoo::search {

using Token = std::int64_t;

struct Options {
  std::int64_t beam_size = 4;
  std::int64_t n_best = 1;

  /// The log-probability is divided by ((offset + length) / (offset + 1)) ^ penalty. The end token counts.
  double length_penalty = 1;
  double length_offset = 0;
  /// Adds this times the sum, over the source, of log min(attention received, 1).
  double coverage_penalty = 0;
  /// Multiplies the log-probability of a token that the hypothesis already holds.
  double repetition_penalty = 1;
  /// No run of this many tokens comes twice; 0 allows all.
  std::int64_t no_repeat_ngram = 0;
  std::int64_t min_length = 0;
  /// Ends as soon as a beam of hypotheses has, although a longer one might yet score higher.
  bool stops_early = false;

  Token start = 0;
  Token end = 0;
  std::vector<Token> banned;
  std::vector<std::vector<Token>> banned_phrases;
  std::vector<Token> opening;  ///< Every hypothesis starts with these, at no cost and beyond its limits.
};

struct Hypothesis {
  std::vector<Token> tokens;  ///< Without the start and the end.
  double score = 0;
  bool is_cut = false;  ///< It reached the length limit before its end.
};

}  // namespace zoo::search
