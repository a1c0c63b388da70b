#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "plugins/asr/voice/shares.h"

namespace zoo::asr {

/// What was cut out before this many seconds into a window's samples.
double delay_at(double seconds, std::span<const Splice> splices);

/// Takes what was heard in spliced samples back to the recording's own times. Whisper sometimes passes over a
/// piece, such as a new speaker's, so those get a second hearing without the others.
class PackedWindow {
 public:
  /// With two or more splices, the phrases must have their words, and it needs the `vocabulary`.
  PackedWindow(std::span<const float> samples, std::span<const Splice> splices, std::vector<Phrase> heard,
               const Vocabulary* vocabulary);

  /// The samples for the second hearing, which are mostly none.
  std::span<const float> passed_over() const { return _again; }
  /// With what was heard in those.
  void fill_in(std::vector<Phrase> heard);

  std::vector<Phrase> phrases() const;

 private:
  const Vocabulary* _vocabulary;
  std::vector<Share> _shares;  // In the recording's times.
  std::vector<float> _again;
  std::vector<Splice> _splices_again;
  std::vector<std::size_t> _shares_again;
};

}  // namespace zoo::asr
