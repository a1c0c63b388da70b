#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plugins/asr/transcript.h"

namespace zoo::asr {

/// A phrase whose times count from the start of its file.
struct PlacedPhrase : Phrase {
  PlacedPhrase(const Phrase& phrase, const Transcript& part);

  std::string language;
  int channel = 0;
};

/// What the Transcripts of one recording add up to. Times count from the start of its file.
struct WholeRecording {
  /// Takes all but the phrases.
  void extend(const Transcript& part);
  Interval span() const { return heard.value_or(Interval()); }

  std::string id;
  std::string path;
  std::optional<Interval> heard;
  std::string language;  ///< The first that was heard.
  std::string failure;
  std::vector<PlacedPhrase> phrases;
  std::vector<Turn> turns;
};

std::int64_t to_milliseconds(double seconds);
double to_thousandths(double value);

/// "1.250"
std::string spell_seconds(std::int64_t milliseconds);

}  // namespace zoo::asr
