#pragma once

#include "zoo/vocabulary.h"

namespace zoo::asr {

/// How transcripts become a decoder's tokens.
struct Spelling {
  Vocabulary vocabulary;
  std::vector<Token> prompt;  ///< What the decoder is given first.
  std::string cache_key;
};

/// A transcript as the model learns it.
std::string target_text(const std::string& transcript, bool normalises, bool is_whisper);

}  // namespace zoo::asr
