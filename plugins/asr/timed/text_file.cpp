#include "plugins/asr/timed/text_file.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "zoo/error.h"
#include "zoo/line_reader.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::asr {

TextFile::TextFile(const InputFile& file) : name(file.name) {
  constexpr std::size_t most_bytes = std::size_t{64} << 20U;
  constexpr std::size_t most_lines = 1'000'000;
  constexpr std::size_t step_bytes = std::size_t{1} << 20U;
  std::size_t bytes = 0;
  std::size_t allowed = step_bytes;
  for (LineReader reader(file); const auto line = reader.next();) {
    bytes += line->size() + 1;
    if (bytes > most_bytes || lines.size() == most_lines) {
      throw InputError(name + " is over 64 MB or a million lines, which no transcript is.");
    }
    if (bytes > allowed) {
      require_memory(8 * bytes);  // For what is made of it too.
      allowed = bytes + step_bytes;
    }
    lines.emplace_back(trim(*line));
  }
}

std::string TextFile::place(std::size_t line) const {
  return cat(name, ':', line + 1);
}

std::optional<double> parse_time(std::string text) {
  std::ranges::replace(text, ',', '.');
  const std::vector<std::string> parts = split(text, ':');
  double seconds = 0;
  for (const std::string& part : parts) {
    double value = 0;
    const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), value);
    if (error != std::errc() || end != part.data() + part.size() || !std::isfinite(value)) {
      return std::nullopt;
    }
    seconds = (60 * seconds) + value;
  }
  return parts.size() <= 3 ? std::optional(seconds) : std::nullopt;
}

}  // namespace zoo::asr
