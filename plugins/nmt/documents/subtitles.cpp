#include "plugins/nmt/documents/subtitles.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "plugins/nmt/documents/cue_text.h"
#include "plugins/nmt/documents/inlines.h"
#include "plugins/nmt/documents/stored_pair.h"
#include "plugins/nmt/documents/text_document.h"
#include "zoo/display_width.h"
#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

/// Captions without punctuation never end a sentence, and their translation would drift from the sound.
constexpr std::size_t most_cues_of_a_sentence = 8;
constexpr std::int64_t longest_pause_in_a_sentence = 2;  // In whole seconds.
constexpr std::int64_t longest_single_line = 42;

/// It also takes a line that was meant as one, so that a broken one is refused and not translated.
bool is_cue_timing(std::string_view line) {
  static const Pattern timing(R"(^\s*[0-9][0-9:.,\s]*-->|^\s*[0-9]+:[0-9:]+[.,][0-9]{3}\W+[0-9]+:)");
  return !timing.find_all(line).empty();
}

std::int64_t whole_seconds(std::string_view time) {
  std::int64_t seconds = 0;
  for (const std::string& part : split(time, ':')) seconds = (60 * seconds) + std::stoll(part);
  return seconds;
}

/// The lines of one speaker in one cue.
struct Speech {
  std::size_t timing = 0;  // Indices of lines.
  std::size_t first = 0;
  std::size_t count = 0;
  bool is_whole_cue = false;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  CueText text;
};

class Subtitles : public TextDocument {
 public:
  Subtitles(std::string bytes, const std::string& file, SubtitleFormat format)
      : TextDocument(std::move(bytes), file),
        _format(text().starts_with("WEBVTT") ? SubtitleFormat::WebVtt : format) {
    std::vector<std::size_t> timings;
    for (std::size_t i = 0; i < lines().size(); ++i) {
      if (is_cue_timing(lines()[i])) timings.push_back(i);
    }
    if (timings.empty() && has_letter(text()) && !text().starts_with("WEBVTT")) {
      throw InputError(name() + " has no line of times, such as 00:01:02,500 --> 00:01:04,000.");
    }
    timings.push_back(lines().size());
    for (std::size_t i = 0; i + 1 < timings.size(); ++i) read_cue(timings[i], timings[i + 1]);
    for (const std::vector<Speech>& sentence : _sentences) {
      RichText source;
      for (const Speech& speech : sentence) {
        if (!source.empty()) add_inline(source, {Inline::Kind::Text, " "});
        for (const Inline& piece : speech.text.words) add_inline(source, piece);
      }
      add_unit(std::move(source), lines()[sentence[0].first]);
    }
  }

 private:
  bool is_blank(std::size_t line) const { return trim(lines()[line]).empty(); }

  /// Where the text of a cue ends, given the next one's timing.
  std::size_t end_of_text(std::size_t timing, std::size_t next) const {
    if (_format == SubtitleFormat::WebVtt) {
      return std::find(lines().begin() + timing, lines().begin() + next, "") - lines().begin();
    }
    const bool has_counter =
        next < lines().size() &&
        trim(lines()[next - 1]).find_first_not_of("0123456789") == std::string_view::npos;
    return has_counter ? next - 1 : next;
  }

  void read_cue(std::size_t timing, std::size_t next) {
    static const Pattern time(R"((?:^|-->)\s*\K[0-9]{1,6}(?::[0-9]{1,2}){1,3})");
    const std::vector<std::string_view> times = time.find_all(lines()[timing]);
    if (times.size() != 2) {
      throw InputError(cat(place(lines()[timing]), ": expected a start and an end, such as ",
                           "00:01:02,500 --> 00:01:04,000; found ", quote(lines()[timing]), '.'));
    }
    const std::size_t end = end_of_text(timing, next);
    const auto goes_on = [&](std::size_t line) {
      return line < end && !is_blank(line) && !starts_turn(lines()[line]) &&
             speaker_of(lines()[line]).empty() && !lines()[line - 1].ends_with(']');
    };
    for (std::size_t line = timing + 1; line < end;) {
      const std::size_t first = line++;
      if (is_blank(first)) continue;
      std::string joined(lines()[first]);
      while (goes_on(line)) joined.append(" ").append(trim(lines()[line++]));
      add({.timing = timing,
           .first = first,
           .count = line - first,
           .is_whole_cue = first == timing + 1 && (line == end || is_blank(line)),
           .begin = whole_seconds(times[0]),
           .end = whole_seconds(times[1]),
           .text = read_cue_text(joined, _format)});
    }
  }

  void add(Speech speech) {
    if (!has_letter(speech.text.words)) return;
    if (_sentences.empty() || !continues(_sentences.back(), speech)) _sentences.emplace_back();
    _sentences.back().push_back(std::move(speech));
  }

  bool continues(const std::vector<Speech>& sentence, const Speech& next) const {
    static const Pattern dots(R"((?:\.\.\.|\x{2026})\z)");
    static const Pattern stop(
        R"([.!?\x{2026}\x{3002}\x{FF01}\x{FF1F}\x{61F}\x{964}\])]["'\p{Pf}\p{Pi}\p{Pe}]?\z)");
    const Speech& last = sentence.back();
    const std::string_view speaker = speaker_of(lines()[next.first]);
    if (sentence.size() == most_cues_of_a_sentence || last.timing == next.timing ||
        std::abs(next.begin - last.end) > longest_pause_in_a_sentence || starts_turn(lines()[next.first]) ||
        (!speaker.empty() && speaker != speaker_of(lines()[last.first]))) {
      return false;
    }
    const std::string said = plain_text(last.text.words);
    return stop.find_all(said).empty() ||
           (!dots.find_all(said).empty() && starts_in_lower_case(plain_text(next.text.words)));
  }

  std::vector<Edit> edits(Translations translations, const std::string& /*language*/) const override {
    std::vector<Edit> result;
    for (std::size_t unit = 0; unit < translations.size(); ++unit) {
      const std::optional<RichText>& translation = translations[unit].text;
      if (!translation) continue;
      const std::vector<Speech>& sentence = _sentences[unit];
      add_note(review_note(translations.subspan(unit, 1)), sentence[0].timing, result);
      std::vector<double> shares(sentence.size());
      std::ranges::transform(sentence, shares.begin(), [](const Speech& speech) {
        return static_cast<double>(1 + display_width(plain_text(speech.text.words)));
      });
      const std::vector<RichText> parts = share_out(*translation, shares);
      for (std::size_t i = 0; i < sentence.size(); ++i) {
        // With fewer words than cues, the last stays in view.
        result.push_back(rewritten(sentence[i], parts[std::min(i, parts.size() - 1)]));
      }
    }
    return result;
  }

  Edit rewritten(const Speech& speech, const RichText& words) const {
    const bool is_long = speech.is_whole_cue && display_width(plain_text(words)) > longest_single_line;
    const std::vector<double> shares(std::max<std::size_t>(speech.count, is_long ? 2 : 1), 1);
    std::string written;
    for (const RichText& line : share_out(words, shares)) {
      written += (written.empty() ? "" : line_end()) + write_cue_text(line, _format);
    }
    return {spanning(lines()[speech.first], lines()[speech.first + speech.count - 1]),
            speech.text.before + written + speech.text.after};
  }

  /// Only WebVTT has comments. They stand between cues, which may have a name above their timing.
  void add_note(const std::string& note, std::size_t timing, std::vector<Edit>& result) const {
    if (note.empty() || _format != SubtitleFormat::WebVtt || timing < 2) return;
    const std::size_t first = lines()[timing - 1].empty() ? timing : timing - 1;
    if (!lines()[first - 1].empty()) return;
    result.push_back({lines()[first].substr(0, 0), "NOTE " + note + line_end() + line_end()});
  }

  SubtitleFormat _format;
  std::vector<std::vector<Speech>> _sentences;  // One for each unit.
};

}  // namespace

std::unique_ptr<Document> parse_srt(std::string bytes, const std::string& name) {
  return std::make_unique<Subtitles>(std::move(bytes), name, SubtitleFormat::SubRip);
}

std::unique_ptr<Document> parse_vtt(std::string bytes, const std::string& name) {
  return std::make_unique<Subtitles>(std::move(bytes), name, SubtitleFormat::WebVtt);
}

}  // namespace zoo::nmt
