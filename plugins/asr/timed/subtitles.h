#pragma once

#include <string>
#include <vector>

#include "plugins/asr/timed/text_file.h"

namespace zoo::asr {

/// One subtitle, as a viewer reads it.
struct Caption {
  double begin = 0;
  double end = 0;
  std::vector<std::string> lines;  ///< Without markup. None is empty.
  std::string voice;               ///< WebVTT's name for its speaker.
};

bool looks_like_subtitles(const TextFile& file);

/// SubRip or WebVTT, in the file's order. Throws an InputError that names the line.
std::vector<Caption> parse_subtitles(const TextFile& file);

}  // namespace zoo::asr
