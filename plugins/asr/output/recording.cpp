#include "plugins/asr/output/recording.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "zoo/text.h"

namespace zoo::asr {

PlacedPhrase::PlacedPhrase(const Phrase& phrase, const Transcript& part)
    : Phrase(phrase), language(part.heard.language), channel(part.channel.value_or(0)) {
  const auto place = [&](auto& timed) {
    timed.begin = std::min(part.begin + timed.begin, part.end);
    timed.end = std::min(part.begin + timed.end, part.end);
  };
  place(*this);
  std::ranges::for_each(words, place);
}

void WholeRecording::extend(const Transcript& part) {
  id = part.id;
  path = part.path;
  if (language.empty()) language = part.heard.language;
  if (!part.failure.empty()) failure = part.failure;
  if (part.end > part.begin) {
    const Interval before = heard.value_or(Interval{part.begin, part.end});
    heard = Interval{std::min(before.begin, part.begin), std::max(before.end, part.end)};
  }
  for (const Turn& turn : part.turns) {
    turns.push_back({{part.begin + turn.time.begin, part.begin + turn.time.end}, turn.speaker});
  }
}

std::int64_t to_milliseconds(double seconds) {
  return std::llround(1000 * seconds);
}

double to_thousandths(double value) {
  return std::round(1000 * value) / 1000;
}

std::string spell_seconds(std::int64_t milliseconds) {
  return cat(milliseconds / 1000, '.', std::setfill('0'), std::setw(3), milliseconds % 1000);
}

}  // namespace zoo::asr
