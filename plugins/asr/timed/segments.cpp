#include "plugins/asr/timed/segments.h"

#include <algorithm>
#include <span>
#include <utility>

#include "plugins/asr/text.h"
#include "plugins/asr/timed/formats.h"
#include "plugins/asr/timed/subtitles.h"
#include "zoo/file_name.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

// In seconds.
constexpr double pause_between_phrases = 0.3;
constexpr double longest_phrase_of_words = 15;
constexpr double sloppy_overlap = 0.2;  // More is people who talk at once.

void append_text(std::string& text, const std::string& more) {
  if (!more.empty()) (text += blank_between(text, more)) += more;
}

std::string joined_lines(std::span<const std::string> lines) {
  std::string text;
  for (const std::string& line : lines) append_text(text, line);
  return text;
}

/// Without what captions add for those who cannot hear: a new speaker's dash or name, and sounds.
std::string spoken_line(const std::string& line) {
  static const Pattern marks(R"(^(?:\p{Pd}+(?!\d)|>>+)\s*|\s>>+|[♪♫])");
  static const Pattern labels(
      R"(^\p{Lu}[\p{Lu}\d .'-]{1,30}:\s(?=.*\p{Ll})|^\([^()]*\)$|\([^()\p{Ll}]*\p{Lu}{3}[^()\p{Ll}]*\))");
  return tidy(labels.replace(marks.replace(line, ""), ""));
}

/// Meetings' captions open with "John Smith: ". Speech may have such a colon too, but not in most cues.
void take_names_off(std::vector<Caption>& captions) {
  static const Pattern name(R"(^\p{L}[\w.'()-]*+(?: [\w.'()-]++){0,3}+:\s)");
  const auto is_named = [](const Caption& caption) {
    return !caption.lines.empty() && !name.find_all(caption.lines[0]).empty();
  };
  const auto named = std::ranges::count_if(captions, is_named);
  if (named < 2 || 2 * named <= std::ssize(captions)) return;
  for (Caption& caption : captions) {
    if (!is_named(caption)) continue;
    std::string& line = caption.lines[0];
    if (caption.voice.empty()) caption.voice = line.substr(0, line.find(':'));
    line = name.replace(line, "");
  }
}

/// How many bytes at the start of `text` repeat the last lines of the caption before it.
std::size_t carried_over(const Caption& before, const Caption& caption, const std::string& text) {
  constexpr std::size_t most_lines = 4;
  if (caption.begin > before.end + sloppy_overlap) return 0;
  for (std::size_t count = std::min(before.lines.size(), most_lines); count > 0; --count) {
    const std::string tail = joined_lines(std::span(before.lines).last(count));
    if (!text.starts_with(tail)) continue;
    const std::string_view rest = std::string_view(text).substr(tail.size());
    if (rest.empty() || rest.starts_with(blank_between(tail, rest))) return tail.size();
  }
  return 0;
}

/// Live captions roll: each repeats the lines before it, or stays on the screen while the next is spoken.
TimedEntries speech_in(std::vector<Caption> captions) {
  take_names_off(captions);
  for (Caption& caption : captions) {
    std::ranges::transform(caption.lines, caption.lines.begin(), spoken_line);
    std::erase(caption.lines, "");
  }
  std::erase_if(captions, [](const Caption& caption) { return caption.lines.empty(); });
  std::ranges::stable_sort(captions, {}, &Caption::begin);
  std::vector<std::size_t> carried(captions.size());
  std::size_t growing = 0;
  std::size_t lingering = 0;
  for (std::size_t i = 1; i < captions.size(); ++i) {
    const std::string text = joined_lines(captions[i].lines);
    carried[i] = carried_over(captions[i - 1], captions[i], text);
    growing += carried[i] > 0 && carried[i] < text.size() ? 1 : 0;
    lingering +=
        captions[i].begin < captions[i - 1].end && captions[i].voice == captions[i - 1].voice ? 1 : 0;
  }
  const bool repeats = growing > 1 && 4 * growing >= captions.size();
  const bool lingers = lingering > 1 && 2 * lingering >= captions.size();

  TimedEntries entries;
  for (std::size_t i = 0; i < captions.size(); ++i) {
    const Caption& caption = captions[i];
    const std::string text(trim(joined_lines(caption.lines).substr(repeats ? carried[i] : 0)));
    if (text.empty()) continue;
    if ((repeats || lingers) && !entries.list.empty()) {
      entries.list.back().end = std::min(entries.list.back().end, caption.begin);
    }
    entries.list.push_back({caption.begin, caption.end, text, caption.voice});
  }
  return entries;
}

bool belong_together(const TimedText& before, const TimedText& next, bool are_words) {
  const double pause = next.begin - before.end;
  if (pause < -sloppy_overlap || next.begin <= before.begin) return true;
  return are_words && next.speaker == before.speaker && pause < pause_between_phrases &&
         next.end - before.begin <= longest_phrase_of_words;
}

std::vector<TimedText> segments_of(TimedEntries entries) {
  static const Pattern unspoken(R"(\[[^\[\]]*\]|<[^<>\s]*>|\{[^{}]*\})");
  std::ranges::stable_sort(entries.list, {},
                           [](const TimedText& entry) { return std::pair(entry.channel, entry.begin); });
  std::vector<TimedText> segments;
  for (TimedText& entry : entries.list) {
    entry.text = tidy(unspoken.replace(entry.text, " "));
    if (entry.text.empty()) continue;
    if (!segments.empty() && segments.back().channel == entry.channel) {
      TimedText& before = segments.back();
      if (belong_together(before, entry, entries.are_words)) {
        append_text(before.text, entry.text);
        before.end = std::max(before.end, entry.end);
        continue;
      }
      before.end = std::min(before.end, entry.begin);
    }
    segments.push_back(std::move(entry));
  }
  return segments;
}

}  // namespace

std::optional<std::vector<TimedText>> read_segments(const TextFile& file,
                                                    const std::filesystem::path& recording) {
  const std::filesystem::path name = fold(file.name);
  const std::string ending = name_without_gz(name).extension();
  if (ending == ".stm") return segments_of(parse_stm(file, recording.stem()));
  if (ending == ".ctm") return segments_of(parse_ctm(file, recording.stem()));
  if (ending == ".textgrid" || looks_like_text_grid(file)) return segments_of(parse_text_grid(file));
  if (ending == ".srt" || ending == ".vtt" || looks_like_subtitles(file)) {
    return segments_of(speech_in(parse_subtitles(file)));
  }
  return std::nullopt;
}

}  // namespace zoo::asr
