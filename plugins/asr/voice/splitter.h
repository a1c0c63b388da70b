#pragma once

#include <deque>
#include <string>

#include "plugins/asr/voice/cutting.h"
#include "plugins/asr/voice/pieces.h"

namespace zoo::asr {

/// Gives a recording's speech without its pauses, at an even level: a piece at a time, or as many as fill a
/// window. A short clip without a long pause stays whole.
class VoiceSplitter {
 public:
  VoiceSplitter(const Clip& clip, const std::string& name, const Cutting& cutting);

  /// Until one is the last.
  Stretch next();

  Coverage coverage() const { return _finder.coverage(); }

 private:
  bool stays_whole() const;
  Stretch whole();
  Stretch packed();

  Cutting _cutting;
  PieceFinder _finder;
  std::deque<Stretch> _pieces;  // Found, and not yet given.
  bool _has_begun = false;
  bool _has_speech = false;
};

}  // namespace zoo::asr
