#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "plugins/nmt/documents/document.h"

namespace zoo::nmt {

enum class SubtitleFormat : std::uint8_t { SubRip, WebVtt };

/// What one speaker says in one cue.
struct CueText {
  std::string before;  ///< As written: a dash, a name, and the tags that hold for all of it.
  RichText words;
  std::string after;
};

/// `lines` are joined by blanks. The times of single words are left out: they would fit no translation.
CueText read_cue_text(std::string_view lines, SubtitleFormat format);

std::string write_cue_text(const RichText& words, SubtitleFormat format);

/// Whether a line starts with another speaker, a song or a sound, so that no sentence runs on into it.
bool starts_turn(std::string_view line);

/// Its voice tag or NAME:, if it starts with one.
std::string_view speaker_of(std::string_view line);

}  // namespace zoo::nmt
