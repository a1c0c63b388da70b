#pragma once

#include <span>
#include <vector>

#include "plugins/asr/align/given_text.h"
#include "plugins/asr/transcript.h"

namespace zoo::asr {

struct TimedWords {
  /// The given words, in order. One that was not heard lies between its neighbours, with a probability of 0.
  std::vector<Phrase> phrases;
  std::size_t heard = 0;          ///< How many were.
  std::vector<Phrase> unspoken;   ///< Passages of the text of which hardly a word was heard.
  std::vector<Phrase> unwritten;  ///< Passages of the recording that the text lacks.
};

/// Gives a text the times of what a model heard in a recording of this duration.
TimedWords time_words(std::span<const GivenWord> given, std::span<const Phrase> heard, double duration);

}  // namespace zoo::asr
