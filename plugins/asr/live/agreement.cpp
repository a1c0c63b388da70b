#include "plugins/asr/live/agreement.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <utility>

#include "plugins/asr/text.h"
#include "zoo/edits.h"

namespace zoo::asr {
namespace {

constexpr std::size_t words_compared = 4;
/// A seam that is a second from where the times put it is as bad as so many wrong words.
constexpr double edits_per_second = 3;

std::string tail_of(std::span<const Word> words) {
  std::string text;
  for (const Word& word : words.last(std::min(words.size(), words_compared))) text += ' ' + word.text;
  return normalise(text);
}

double middle_of(const Word& word) {
  return (word.begin + word.end) / 2;
}

}  // namespace

/// Both the words and their times vary between hypotheses, so the seam is where the two fit best.
std::size_t Agreement::count_repeated(const std::vector<Word>& hypothesis) const {
  if (_final.empty()) return 0;
  const std::string written = tail_of(_final);
  const double seam = _final.back().end;
  std::pair<double, std::size_t> best{HUGE_VAL, 0};
  for (std::size_t count = 0; count <= hypothesis.size(); ++count) {
    const double late = count > 0 ? middle_of(hypothesis[count - 1]) - seam : 0;
    const double early = count < hypothesis.size() ? seam - middle_of(hypothesis[count]) : 0;
    const int edits = count_edits(tail_of(std::span(hypothesis).first(count)), written).edits;
    best = std::min(best, std::pair(edits + (edits_per_second * std::max({late, early, 0.0})), count));
  }
  return best.second;
}

std::vector<Word> Agreement::settle(std::vector<Word> hypothesis, double overdue) {
  hypothesis.erase(hypothesis.begin(),
                   hypothesis.begin() + static_cast<std::ptrdiff_t>(count_repeated(hypothesis)));
  const auto is_same = [](const Word& one, const Word& other) {
    return normalise(one.text) == normalise(other.text);
  };
  auto end = std::ranges::mismatch(hypothesis, _pending, is_same).in1;
  if (end == hypothesis.end() && !hypothesis.empty()) --end;  // The last may have been cut short.
  end = std::find_if(end, hypothesis.end(), [&](const Word& word) { return word.end >= overdue; });
  _pending.assign(end, hypothesis.end());
  hypothesis.erase(end, hypothesis.end());
  for (Word& word : hypothesis) {
    if (!_final.empty()) word.begin = std::max(word.begin, _final.back().end);
    word.end = std::max(word.end, word.begin);
    _final.push_back(word);
  }
  return hypothesis;
}

double Agreement::cut_near(double time) {
  if (_final.empty()) return 0;
  const auto kept = std::ranges::find_if(_final, [&](const Word& word) { return word.begin >= time; });
  const double cut = kept == _final.end() ? _final.back().end : kept->begin;
  _final.erase(_final.begin(), kept);
  return cut;
}

}  // namespace zoo::asr
