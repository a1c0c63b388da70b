#include "plugins/asr/voice/packed_window.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace zoo::asr {
namespace {

/// A piece with less text was passed over. Even spelling aloud gives more.
constexpr double least_bytes_per_second = 2;
/// A briefer one without words is rather a cough.
constexpr double least_missed_seconds = 0.45;

std::size_t text_in(const Share& share) {
  std::size_t count = 0;
  for (const Phrase& phrase : share) count += phrase.text.size();
  return count;
}

bool is_passed_over(const Share& share, const Splice& splice) {
  const double seconds = splice.speech.end - splice.speech.begin;
  return seconds >= least_missed_seconds &&
         static_cast<double>(text_in(share)) < least_bytes_per_second * seconds;
}

std::size_t sample_at(double seconds) {
  return std::llround(seconds * sample_rate);
}

}  // namespace

double delay_at(double seconds, std::span<const Splice> splices) {
  const auto after = std::ranges::upper_bound(splices, seconds, {}, &Splice::begin);
  return after == splices.begin() ? 0 : after[-1].delay;
}

PackedWindow::PackedWindow(std::span<const float> samples, std::span<const Splice> splices,
                           std::vector<Phrase> heard, const Vocabulary* vocabulary)
    : _vocabulary(vocabulary) {
  for (Phrase& phrase : heard) phrase.decoding.begin += delay_at(phrase.decoding.begin, splices);
  _shares = splices.size() > 1 ? share_out(std::move(heard), splices, *vocabulary)
                               : std::vector<Share>{std::move(heard)};
  for (std::size_t i = 0; i < splices.size(); ++i) {
    restore_times(_shares[i], splices[i]);
    if (is_passed_over(_shares[i], splices[i])) _shares_again.push_back(i);
  }
  if (_shares_again.size() == splices.size()) return;  // The same window would give the same words.

  for (const std::size_t i : _shares_again) {
    const auto& [begin, speech, delay] = splices[i];
    const double earlier = begin - seconds_in(_again.size());
    _splices_again.push_back(
        {begin - earlier, {speech.begin - earlier, speech.end - earlier}, delay + earlier});
    const std::size_t end = i + 1 < splices.size() ? sample_at(splices[i + 1].begin) : samples.size();
    const auto piece = samples.first(end).subspan(sample_at(begin));
    _again.insert(_again.end(), piece.begin(), piece.end());
  }
}

void PackedWindow::fill_in(std::vector<Phrase> heard) {
  if (heard.empty()) return;
  for (Phrase& phrase : heard) phrase.decoding.begin += delay_at(phrase.decoding.begin, _splices_again);
  std::vector<Share> shares = share_out(std::move(heard), _splices_again, *_vocabulary);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    Share& first = _shares[_shares_again[i]];
    if (text_in(shares[i]) <= text_in(first)) continue;
    restore_times(shares[i], _splices_again[i]);
    first = std::move(shares[i]);
  }
}

std::vector<Phrase> PackedWindow::phrases() const {
  std::vector<Phrase> all;
  for (const Share& share : _shares) all.insert(all.end(), share.begin(), share.end());
  return all;
}

}  // namespace zoo::asr
