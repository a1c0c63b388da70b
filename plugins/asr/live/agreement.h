#pragma once

#include <cstddef>
#include <vector>

#include "plugins/asr/transcript.h"

namespace zoo::asr {

/// Tells which words are final, while the same sound is heard again and again with more at its end.
class Agreement {
 public:
  /// Returns the words that become final: those that the last hypothesis had too, and those that end before
  /// `overdue`.
  std::vector<Word> settle(std::vector<Word> hypothesis, double overdue);

  /// For when the sound before `time` is no longer needed. Returns the place near it from which the next
  /// hypotheses must start, which is between words and before all that are not final.
  double cut_near(double time);

 private:
  std::size_t count_repeated(const std::vector<Word>& hypothesis) const;

  std::vector<Word> _final;  // Those whose sound is still heard.
  std::vector<Word> _pending;
};

}  // namespace zoo::asr
