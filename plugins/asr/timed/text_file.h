#pragma once

#include <optional>
#include <string>
#include <vector>

#include "zoo/inputs.h"

namespace zoo::asr {

/// A transcript's lines. It is read whole, so that a pipe's format can be told by its look.
struct TextFile {
  /// Throws an InputError beyond 64 MB or a million lines.
  explicit TextFile(const InputFile& file);

  /// "talk.srt:12", for the line at this index.
  std::string place(std::size_t line) const;

  std::string name;
  std::vector<std::string> lines;  ///< Trimmed.
};

/// Seconds, or [hours:]minutes:seconds, with either decimal mark.
std::optional<double> parse_time(std::string text);

}  // namespace zoo::asr
