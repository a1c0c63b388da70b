#include "plugins/asr/words/word_times.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "models/speech/ctc.h"

namespace zoo::asr {

Word timed_word(WrittenWord written, std::span<const speech::TimedToken> times, const FrameClock& clock) {
  const auto own = times.subspan(written.first, written.end - written.first);
  double sum = 0;
  for (const speech::TimedToken& token : own) sum += token.probability;
  return {clock.time_of(own.front().begin), clock.time_of(own.back().end), std::move(written.text),
          sum / static_cast<double>(own.size())};
}

void time_words_by_ctc(Phrase& phrase, const at::Tensor& frames, const FrameClock& clock, Token blank,
                       const Lexicon& lexicon) {
  // A decoder may write more than CTC has frames for. Each frame then counts as several.
  const std::int64_t parts = ((speech::ctc_frames_needed(phrase.tokens) - 1) / frames.size(0)) + 1;
  const std::vector<speech::TimedToken> times = speech::align_by_ctc(
      parts > 1 ? frames.cpu().repeat_interleave(parts, 0) : frames, phrase.tokens, blank);
  const FrameClock of_parts{clock.begin, clock.frame_seconds / static_cast<double>(parts)};
  std::vector<Word>& words = phrase.words;
  for (WrittenWord& written : split_words(phrase.tokens, lexicon)) {
    words.push_back(timed_word(std::move(written), times, of_parts));
  }
  for (std::size_t next = 0; next <= words.size(); ++next) {
    const bool is_between = next > 0 && next < words.size();
    const double gap = is_between ? words[next].begin - words[next - 1].end : HUGE_VAL;
    const double margin = std::min(gap / 2, ctc_margin_seconds);
    if (next > 0) words[next - 1].end += margin;
    if (next < words.size()) words[next].begin -= margin;
  }
}

void fit_to_words(std::span<Phrase> phrases, double begin, double end) {
  for (Phrase& phrase : phrases) {
    if (phrase.words.empty()) continue;
    for (Word& word : phrase.words) {
      word.begin = std::clamp(word.begin, begin, end);
      begin = word.end = std::clamp(word.end, word.begin, end);
    }
    phrase.begin = phrase.words.front().begin;
    phrase.end = phrase.words.back().end;
  }
}

}  // namespace zoo::asr
