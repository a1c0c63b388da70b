#pragma once

#include "models/search/beam_search.h"
#include "models/search/phrase_bias.h"
#include "models/transformer/attention.h"

namespace zoo::speech {

// CTC has no use for an end token, so that id is its blank. `frames` are log-probabilities [frames,
// vocabulary].

/// The fewest frames that can spell these tokens: one each, and one more between two alike.
std::int64_t ctc_frames_needed(std::span<const search::Token> tokens);

/// Summed over the sequences, whose `targets` each close with the end token.
at::Tensor ctc_loss(const transformer::Sequences& frames, const transformer::Sequences& targets,
                    search::Token blank);

/// The likeliest token of each frame, without repeats and blanks.
std::vector<search::Hypothesis> ctc_greedy(const transformer::Sequences& frames, search::Token blank);

/// The likeliest text of one sequence, over all its alignments, for a network without a decoder. Its score is
/// as in `search::beam_search`, and without the bias.
search::Hypothesis ctc_beam_search(const at::Tensor& frames, search::Token blank, search::Options options,
                                   const search::PhraseBias& bias = {});

/// Mixes a decoder's scores with how likely CTC finds it that the text starts so (Watanabe and others, 2017).
class JointSteps : public search::StepModel {
 public:
  /// CTC scores only the end and the decoder's best `candidates` tokens.
  JointSteps(search::StepModel& decoder, const transformer::Sequences& frames, search::Token blank,
             float ctc_weight, std::int64_t candidates);

  search::Step step(std::span<const search::Row> rows, bool with_attention) override;

 private:
  /// For each count of frames, the log-probability that they spell the prefix and end in a token or a blank.
  struct Prefix {
    std::vector<float> by_token;
    std::vector<float> by_blank;
    search::Token last;
    float score = 0;
  };

  const float* frames_of(std::int64_t input, search::Token token) const;
  Prefix empty_prefix(std::int64_t input) const;
  Prefix extend(const Prefix& prefix, std::int64_t input, search::Token token) const;
  float score(const Prefix& prefix, std::int64_t input, search::Token token) const;

  search::StepModel& _decoder;
  at::Tensor _by_token;  // [vocabulary, frames]
  ops::Ragged _spans;
  search::Token _blank;
  float _weight;
  std::int64_t _candidates;
  std::vector<Prefix> _prefixes;  // By row.
};

}  // namespace zoo::speech
