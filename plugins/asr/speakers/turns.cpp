#include "plugins/asr/speakers/turns.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <string>
#include <utility>

#include "zoo/text.h"

namespace zoo::asr {
namespace {

// In seconds.
constexpr double longest_breath = 0.5;
constexpr double sentence_pull =
    0.5;  // A change is not timed exactly, and the end of a sentence is likelier.

/// Those that overlap `time`, or else the nearest.
std::span<const Turn> turns_during(const Interval& time, std::span<const Turn> turns) {
  auto first =
      std::ranges::upper_bound(turns, time.begin, {}, [](const Turn& turn) { return turn.time.end; });
  const auto last =
      std::ranges::lower_bound(turns, time.end, {}, [](const Turn& turn) { return turn.time.begin; });
  if (first < last) return {first, last};
  if (first == turns.end() ||
      (first != turns.begin() && time.begin - first[-1].time.end < first->time.begin - time.end)) {
    --first;
  }
  return {first, first + 1};
}

std::size_t words_before(double change, std::span<const Word> words) {
  std::size_t best = 0;
  double least = HUGE_VAL;
  for (std::size_t count = 0; count <= words.size(); ++count) {
    const double early = count == 0 ? 0 : words[count - 1].end - change;
    const double late = count == words.size() ? 0 : change - words[count].begin;
    const bool ends_sentence = count == 0 || count == words.size() ||
                               words[count - 1].text.find_first_of(".?!") != std::string::npos;
    const double cost = std::max({early, late, 0.0}) - (ends_sentence ? sentence_pull : 0);
    if (cost >= least) continue;
    least = cost;
    best = count;
  }
  return best;
}

}  // namespace

void add_turn(std::vector<Turn>& turns, const Turn& turn) {
  if (turns.empty() || turns.back().speaker != turn.speaker ||
      turn.time.begin - turns.back().time.end > longest_breath) {
    turns.push_back(turn);
  }
  turns.back().time.end = turn.time.end;
}

std::vector<Phrase> part_by_speaker(Phrase phrase, double origin, std::span<const Turn> turns) {
  if (turns.empty()) return {std::move(phrase)};
  const Interval time{origin + phrase.begin, origin + phrase.end};
  turns = turns_during(time, turns);
  if (phrase.words.empty()) {
    phrase.speaker = std::ranges::max_element(turns, {}, [&](const Turn& turn) {
                       return std::min(turn.time.end, time.end) - std::max(turn.time.begin, time.begin);
                     })->speaker;
    return {std::move(phrase)};
  }

  std::vector<Phrase> pieces;
  for (std::size_t i = 0, word = 0; i < turns.size(); ++i) {
    const std::size_t end =
        i + 1 == turns.size()
            ? phrase.words.size()
            : words_before(std::midpoint(turns[i].time.end, turns[i + 1].time.begin) - origin, phrase.words);
    for (; word < end; ++word) {
      if (pieces.empty() || pieces.back().speaker != turns[i].speaker) {
        pieces.push_back(
            {.begin = phrase.words[word].begin, .decoding = phrase.decoding, .speaker = turns[i].speaker});
      }
      pieces.back().end = phrase.words[word].end;
      pieces.back().text += phrase.words[word].text;
      pieces.back().words.push_back(phrase.words[word]);
    }
  }
  for (Phrase& piece : pieces) piece.text = std::string(trim(piece.text));
  pieces.front().tokens = std::move(phrase.tokens);
  return pieces;
}

}  // namespace zoo::asr
