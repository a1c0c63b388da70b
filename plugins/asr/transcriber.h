#pragma once

#include "models/speech/recogniser.h"
#include "zoo/settings.h"
#include "zoo/vocabulary.h"

namespace zoo::asr {

/// Turns features into text, for prediction and for validation alike.
class Transcriber {
 public:
  Transcriber(const speech::Recogniser& network, Vocabulary vocabulary, const Settings& settings);

  std::vector<std::string> operator()(const transformer::Sequences& features) const;

 private:
  std::vector<search::Hypothesis> search(const transformer::Sequences& memory) const;

  const speech::Recogniser& _network;
  Vocabulary _vocabulary;
  bool _is_greedy;
  double _ctc_weight;
  search::Options _options;
};

}  // namespace zoo::asr
