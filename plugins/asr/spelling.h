#pragma once

#include <functional>
#include <string>
#include <vector>

#include "zoo/vocabulary.h"

namespace zoo::asr {

/// How transcripts become a network's tokens.
struct Spelling {
  std::function<std::vector<Token>(const std::string& transcript)> encode;
  std::vector<Token> prompt;  ///< What a decoder is given first.
  Token end = 0;              ///< Also CTC's blank.
  std::string cache_key;
};

/// A transcript as the model learns it.
std::string target_text(const std::string& transcript, bool normalises, bool is_whisper);

}  // namespace zoo::asr
