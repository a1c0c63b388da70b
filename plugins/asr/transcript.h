#pragma once

#include <string>
#include <vector>

#include "zoo/vocabulary.h"

namespace zoo::asr {

struct Phrase {
  double begin = 0;  ///< In seconds, as is `end`.
  double end = 0;
  std::string text;
  std::vector<Token> tokens;
};

/// What a model made of one stretch of audio.
struct Recognition {
  std::vector<Phrase> phrases;  ///< None is empty.
  std::string language;         ///< Empty if the model does not tell.
  bool is_doubtful = false;     ///< It repeats itself, or was cut off at the limit of its length.

  std::string text() const;
};

/// One stretch of a recording.
struct Transcript {
  std::string id;
  double begin = 0;
  double end = 0;
  bool is_last = true;
  Recognition heard;    ///< Its times count from `begin`.
  std::string failure;  ///< Why the recording could not be read, if it could not.
};

inline std::string Recognition::text() const {
  std::string whole;
  for (const Phrase& phrase : phrases) whole += (whole.empty() ? "" : " ") + phrase.text;
  return whole;
}

}  // namespace zoo::asr
