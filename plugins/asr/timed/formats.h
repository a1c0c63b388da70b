#pragma once

#include <string>
#include <vector>

#include "plugins/asr/timed/segments.h"

namespace zoo::asr {

/// A file's entries, as they stand. The functions below throw an InputError that names the line.
struct TimedEntries {
  std::vector<TimedText> list;
  bool are_words = false;
};

bool looks_like_text_grid(const TextFile& file);
/// The tiers that hold the words, in Praat's long or short form.
TimedEntries parse_text_grid(const TextFile& file);

/// NIST's formats for segments and for words. `recording` is a name without its ending.
TimedEntries parse_stm(const TextFile& file, const std::string& recording);
TimedEntries parse_ctm(const TextFile& file, const std::string& recording);

}  // namespace zoo::asr
