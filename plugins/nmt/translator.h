#pragma once

#include <span>

#include "models/search/options.h"
#include "models/transformer/encoder_decoder.h"
#include "plugins/nmt/segments.h"
#include "plugins/nmt/vocabularies.h"

namespace zoo::nmt {

struct Translation {
  struct Candidate {
    std::string text;
    double score = 0;  ///< Summed over the line's segments.
    std::vector<Token> tokens;
  };

  std::vector<Candidate> candidates;  ///< One or more, the best first.
  bool reached_length_limit = false;
};

/// Translates lines of raw text, for prediction and for validation alike.
class Translator {
 public:
  Translator(const transformer::EncoderDecoder& network, const Vocabularies& vocabularies,
             const Settings& settings);

  SegmentedLine segment(std::string_view line) const { return _segmenter(line); }

  std::vector<Translation> translate(std::span<const SegmentedLine* const> lines) const;

 private:
  using Hypotheses = std::vector<search::Hypothesis>;

  std::vector<Hypotheses> search(std::span<const Segment* const> segments) const;
  Translation join(const SegmentedLine& line, const std::map<const Segment*, Hypotheses>& found) const;

  const transformer::EncoderDecoder& _network;
  Segmenter _segmenter;
  Vocabulary _target;
  search::Options _options;
  std::int64_t _max_length;
  double _max_ratio;
};

}  // namespace zoo::nmt
