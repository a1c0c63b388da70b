#pragma once

#include <cstdint>
#include <span>

#include "models/speech/token_times.h"
#include "plugins/asr/transcript.h"
#include "plugins/asr/words/lexicon.h"

namespace zoo::asr {

/// A CTC token shows for a frame or two, and its sound lasts longer.
inline constexpr double ctc_margin_seconds = 0.1;

/// Where an encoder's frames lie in an excerpt.
struct FrameClock {
  double begin = 0;
  double frame_seconds = 0;

  double time_of(std::int64_t frame) const { return begin + (static_cast<double>(frame) * frame_seconds); }
};

/// `times` has one for each of the tokens that the word was split from.
Word timed_word(WrittenWord written, std::span<const speech::TimedToken> times, const FrameClock& clock);

/// Gives a phrase its words. `frames` are CTC's log-probabilities.
void time_words_by_ctc(Phrase& phrase, const at::Tensor& frames, const FrameClock& clock, Token blank,
                       const Lexicon& lexicon);

/// Puts the words in order between `begin` and `end`, without overlaps, and makes each phrase begin and
/// end with its words.
void fit_to_words(std::span<Phrase> phrases, double begin, double end);

}  // namespace zoo::asr
