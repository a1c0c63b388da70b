#pragma once

#include <string>
#include <vector>

#include "plugins/asr/transcript.h"
#include "zoo/log.h"

namespace zoo::asr {

/// Cuts a phrase wherever a line may end: at blanks, and between characters in scripts that have none.
/// Punctuation stays with what it belongs to. Times follow its words', or without any the text's length.
std::vector<Word> unbreakable_pieces(const Phrase& phrase);

/// For the formats that need a time for each word.
class WordEstimator {
 public:
  /// Its own words, or else its pieces, without blanks around them. `id` is the recording's.
  std::vector<Word> timed_words(const Phrase& phrase, const std::string& id);
  void report() const;

 private:
  Tally _estimated;
};

}  // namespace zoo::asr
