#include "plugins/asr/timed/subtitles.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

/// It also takes a line that was meant as one, so that a broken one is refused and not taken for text.
bool is_timing(const std::string& line) {
  static const Pattern timing(R"(^[\d:.,\s-]*-->|^\d[\d:.,]*:\S*\s*-->|^\d+:\d\d:\d\d[.,]\d{3})");
  return !timing.find_all(line).empty();
}

bool is_counter(const std::string& line) {
  return !line.empty() && line.find_first_not_of("0123456789") == std::string::npos;
}

Caption caption_timed_by(const TextFile& file, std::size_t line) {
  static const Pattern timing(R"(^([\d:.,]+)\s*\p{Pd}+\s*>\s*([\d:.,]+)(\s.*)?$)");
  const std::vector<std::string> times = split(timing.replace(file.lines[line], "${1}\n${2}"), '\n');
  const double begin = parse_time(times.front()).value_or(-1);
  const double end = parse_time(times.back()).value_or(-1);
  if (times.size() != 2 || begin < 0 || end < begin) {
    throw InputError(cat(file.place(line), ": expected a start and a later end, such as ",
                         "00:01:02,500 --> 00:01:04,000; found ", quote(file.lines[line]), '.'));
  }
  return {begin, end};
}

std::string character_named(std::string_view entity) {
  constexpr std::array<std::pair<std::string_view, const char*>, 8> names{{{"&amp;", "&"},
                                                                           {"&lt;", "<"},
                                                                           {"&gt;", ">"},
                                                                           {"&quot;", "\""},
                                                                           {"&apos;", "'"},
                                                                           {"&nbsp;", " "},
                                                                           {"&lrm;", ""},
                                                                           {"&rlm;", ""}}};
  if (entity[1] == '#') {
    const bool is_hex = entity[2] == 'x';
    const auto code = std::stoul(std::string(entity.substr(is_hex ? 3 : 2)), nullptr, is_hex ? 16 : 10);
    const bool is_surrogate = code >= 0xD800 && code < 0xE000;
    return is_surrogate ? "" : to_utf8(std::u32string(1, static_cast<char32_t>(code)));
  }
  const auto* const found =
      std::ranges::find_if(names, [&](const auto& name) { return name.first == entity; });
  return found == names.end() ? std::string(entity) : found->second;
}

std::string without_markup(const std::string& line) {
  static const Pattern breaks(R"((?i:<br\s*/?>)|\\[Nh])");
  static const Pattern tags(R"(<rt>[^<]*|</?[A-Za-z][^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\}|\{/?[biu]\})");
  static const Pattern entities(R"(&(?:[a-z]{2,4}|#[0-9]{1,6}|#x[0-9A-Fa-f]{1,5});)");
  const std::string bare = tags.replace(breaks.replace(line, " "), "");
  std::string text;
  std::size_t done = 0;
  for (const std::string_view entity : entities.find_all(bare)) {
    const std::size_t begin = entity.data() - bare.data();
    text.append(bare, done, begin - done) += character_named(entity);
    done = begin + entity.size();
  }
  return tidy(text + bare.substr(done));
}

/// `lines` run from a timing to the next cue's label.
void add_text(Caption& caption, std::span<const std::string> lines, bool is_web) {
  static const Pattern comment(R"(^(NOTE(\s|$)|(STYLE|REGION)$))");
  static const Pattern voice(R"(^<v(?:\.[^\s<>]*)?\s\K[^<>]+)");
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (is_web && i > 0 && lines[i - 1].empty() && !comment.find_all(lines[i]).empty()) return;
    if (const auto names = voice.find_all(lines[i]); !names.empty() && caption.voice.empty()) {
      caption.voice = trim(names[0]);
    }
    if (std::string text = without_markup(lines[i]); !text.empty()) caption.lines.push_back(std::move(text));
  }
}

}  // namespace

bool looks_like_subtitles(const TextFile& file) {
  const auto timing = std::ranges::find_if(file.lines, is_timing);
  return timing != file.lines.end() && timing->find("-->") != std::string::npos;
}

std::vector<Caption> parse_subtitles(const TextFile& file) {
  const std::vector<std::string>& lines = file.lines;
  const auto is_filled = [](const std::string& line) { return !line.empty(); };
  const auto first = std::ranges::find_if(lines, is_filled);
  const bool is_web = first != lines.end() && fold(*first).starts_with("webvtt");
  bool has_counters = true;
  // Where the cue starts whose timing is at `line`: with its counter or name, if it has one.
  const auto start_of_cue = [&](std::size_t line) {
    if (is_web) return line >= 2 && is_filled(lines[line - 1]) && lines[line - 2].empty() ? line - 1 : line;
    std::size_t above = line;
    while (above > 0 && lines[above - 1].empty()) --above;
    return has_counters && above > 0 && is_counter(lines[above - 1]) ? above - 1 : line;
  };

  std::vector<Caption> captions;
  std::size_t text = 0;  // Where that of the last caption starts.
  for (std::size_t line = 0; line <= lines.size(); ++line) {
    if (line < lines.size() && !is_timing(lines[line])) continue;
    const std::size_t end = line < lines.size() ? std::max(start_of_cue(line), text) : line;
    const auto between = std::span(lines).subspan(text, end - text);
    if (!captions.empty()) {
      add_text(captions.back(), between, is_web);
    } else if (!is_web && std::ranges::any_of(between, is_filled)) {
      if (line == lines.size()) {
        throw InputError(file.name + " has no line of times, such as 00:01:02,500 --> 00:01:04,000.");
      }
      warn(file.name, ": passed over the text before its first cue: ", quote(*first));
    }
    if (captions.empty()) has_counters = end < line;
    if (line < lines.size()) captions.push_back(caption_timed_by(file, line));
    text = line + 1;
  }
  return captions;
}

}  // namespace zoo::asr
