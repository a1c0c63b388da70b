#include <algorithm>
#include <functional>
#include <map>
#include <span>

#include "plugins/asr/timed/formats.h"
#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

using LineFields = std::span<const std::string>;

/// A and 1 are the first. Anything else, such as NA, counts as that too.
int channel_named(const std::string& name) {
  const std::string folded = fold(name);
  if (folded.size() == 1 && folded[0] >= 'a' && folded[0] <= 'h') return folded[0] - 'a';
  return folded.size() == 1 && folded[0] >= '1' && folded[0] <= '9' ? folded[0] - '1' : 0;
}

/// Each line starts with a recording and a channel. `read` takes the other fields, of which there are three
/// or more, and gives a negative time if it cannot.
std::vector<TimedText> read_nist_lines(const TextFile& file, const std::string& recording, const char* layout,
                                       const std::function<TimedText(LineFields)>& read) {
  std::map<std::string, std::vector<TimedText>> by_recording;
  bool counts_from_zero = false;
  for (std::size_t line = 0; line < file.lines.size(); ++line) {
    if (file.lines[line].empty() || file.lines[line].starts_with(";;")) continue;
    const std::vector<std::string> fields = split(tidy(file.lines[line]), ' ');
    TimedText entry = fields.size() < 5 ? TimedText{-1} : read(std::span(fields).subspan(2));
    if (entry.begin < 0 || entry.end < entry.begin) {
      throw InputError(
          cat(file.place(line), ": expected ", layout, "; found ", quote(file.lines[line]), '.'));
    }
    counts_from_zero = counts_from_zero || fields[1] == "0";
    entry.channel = fields[1] == "0" ? -1 : channel_named(fields[1]);
    by_recording[fold(fields[0])].push_back(std::move(entry));
  }
  if (by_recording.empty()) return {};
  const auto own = by_recording.size() == 1 ? by_recording.begin() : by_recording.find(fold(recording));
  if (own == by_recording.end()) {
    throw InputError(
        cat(file.name, " covers ", by_recording.size(), " recordings, and none is ", quote(recording), '.'));
  }
  // Tools name the first channel for a mix too.
  const int first = counts_from_zero ? -1 : 0;
  const bool has_channels =
      std::ranges::any_of(own->second, [&](const TimedText& entry) { return entry.channel > first; });
  for (TimedText& entry : own->second) {
    entry.channel = has_channels ? std::optional(entry.channel.value_or(0) - first) : std::nullopt;
  }
  return std::move(own->second);
}

/// Of "{ a / b }" the first is taken, and "(uh)" is a word that may have been said. "read(2)" is a
/// pronunciation, and "@" no word at all.
std::string without_scoring_marks(const std::string& text) {
  static const Pattern alternatives(R"(\{([^{}/]*)/[^{}]*\})");
  static const Pattern marks(
      R"((?i)\(\d\)|\(%?([^()\s]+)\)|(?<!\S)(?:@|ignore_time_segment_in_scoring)(?!\S))");
  return marks.replace(alternatives.replace(text, "${1}"), "${1}");
}

}  // namespace

TimedEntries parse_stm(const TextFile& file, const std::string& recording) {
  return {read_nist_lines(file, recording, "RECORDING CHANNEL SPEAKER START END TEXT", [](LineFields fields) {
    const std::vector<std::string> words(fields.begin() + 3, fields.end());
    return TimedText{parse_time(fields[1]).value_or(-1), parse_time(fields[2]).value_or(-1),
                     without_scoring_marks(join(words, " ")), fields[0]};
  })};
}

TimedEntries parse_ctm(const TextFile& file, const std::string& recording) {
  const auto read = [](LineFields fields) {
    const double begin = parse_time(fields[0]).value_or(-1);
    return TimedText{begin, begin + parse_time(fields[1]).value_or(-1), without_scoring_marks(fields[2])};
  };
  return {read_nist_lines(file, recording, "RECORDING CHANNEL START DURATION WORD", read),
          /*are_words=*/true};
}

}  // namespace zoo::asr
