#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "plugins/asr/timed/text_file.h"

namespace zoo::asr {

/// What a transcript says is spoken in a part of a recording.
struct TimedText {
  double begin = 0;
  double end = 0;
  std::string text;
  std::string speaker;
  std::optional<int> channel;  ///< From 0.
};

/// The endings of timed transcripts, in lower case and in the order of their precedence.
constexpr const char* timed_endings = ".stm .textgrid .srt .vtt .ctm ";

/// What is said in subtitles, a TextGrid, an STM or a CTM file, or nothing if it is none of these. Single
/// words are joined into phrases. The segments are in the order of channel and time, and in one channel none
/// overlap. `recording` picks its lines from a file that covers several.
std::optional<std::vector<TimedText>> read_segments(const TextFile& file,
                                                    const std::filesystem::path& recording);

}  // namespace zoo::asr
