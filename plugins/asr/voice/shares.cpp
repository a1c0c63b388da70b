#include "plugins/asr/voice/shares.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>

#include "zoo/text.h"

namespace zoo::asr {
namespace {

/// Words are not timed exactly, so punctuation draws a pause to itself from this many seconds away.
constexpr double punctuation_pull = 0.3;

/// A word with next to no length was given to the pause before it, and is at most this long.
constexpr double least_word_seconds = 0.05;
constexpr double most_word_seconds = 0.8;

/// Before this word of this phrase.
struct WordBreak {
  std::ptrdiff_t phrase = 0;
  std::ptrdiff_t word = 0;
};

WordBreak break_nearest(double time, const std::vector<Phrase>& phrases) {
  WordBreak best;
  double least = HUGE_VAL;
  double last_end = -HUGE_VAL;
  const auto consider = [&](WordBreak place, double next_begin, bool is_punctuated) {
    const double cost =
        std::max({last_end - time, time - next_begin, 0.0}) - (is_punctuated ? punctuation_pull : 0);
    if (cost >= least) return;
    least = cost;
    best = place;
  };
  for (std::ptrdiff_t i = 0; i < std::ssize(phrases); ++i) {
    const std::vector<Word>& words = phrases[i].words;
    consider({i, 0}, words.empty() ? phrases[i].begin : words.front().begin, true);
    for (std::ptrdiff_t k = 1; k < std::ssize(words); ++k) {
      const Word& before = words[k - 1];
      last_end = before.end;
      consider({i, k}, words[k].begin, before.text.find_first_of(".,;:!?") != std::string::npos);
    }
    last_end = words.empty() ? phrases[i].end : words.back().end;
  }
  consider({std::ssize(phrases), 0}, HUGE_VAL, true);
  return best;
}

void follow_words(Phrase& phrase) {
  std::string text;
  for (const Word& word : phrase.words) text += word.text;
  phrase.text = trim(text);
  phrase.begin = phrase.words.front().begin;
  phrase.end = phrase.words.back().end;
}

/// Takes the first `count` words off `rest`, with their tokens.
Phrase split_off(Phrase& rest, std::ptrdiff_t count, const Vocabulary& vocabulary) {
  Phrase head{.decoding = rest.decoding, .words = {rest.words.begin(), rest.words.begin() + count}};
  rest.words.erase(rest.words.begin(), rest.words.begin() + count);
  follow_words(head);
  follow_words(rest);
  while (!rest.tokens.empty() && !vocabulary.decode(head.tokens).ends_with(head.text)) {
    head.tokens.push_back(rest.tokens.front());
    rest.tokens.erase(rest.tokens.begin());
  }
  return head;
}

}  // namespace

std::vector<Share> share_out(std::vector<Phrase> phrases, std::span<const Splice> splices,
                             const Vocabulary& vocabulary) {
  std::vector<Share> shares;
  shares.reserve(splices.size());
  for (const Splice& next : splices.subspan(1)) {
    const WordBreak place = break_nearest(next.begin, phrases);
    const auto end = phrases.begin() + place.phrase;
    Share& share =
        shares.emplace_back(std::make_move_iterator(phrases.begin()), std::make_move_iterator(end));
    if (place.word > 0) share.push_back(split_off(*end, place.word, vocabulary));
    phrases.erase(phrases.begin(), end);
  }
  shares.push_back(std::move(phrases));
  return shares;
}

void restore_times(Share& share, const Splice& splice) {
  const auto restore = [&](double& time) {
    time = std::clamp(time, splice.speech.begin, splice.speech.end) + splice.delay;
  };
  for (Phrase& phrase : share) {
    restore(phrase.begin);
    restore(phrase.end);
    for (Word& word : phrase.words) {
      restore(word.begin);
      restore(word.end);
    }
  }
  if (share.empty() || share[0].words.empty()) return;
  if (Word& first = share[0].words[0]; first.end - first.begin < least_word_seconds) {
    first.begin = std::max(splice.speech.begin + splice.delay, first.end - most_word_seconds);
    share[0].begin = first.begin;
  }
}

}  // namespace zoo::asr
