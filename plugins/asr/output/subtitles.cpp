#include <algorithm>
#include <iomanip>

#include "plugins/asr/output/cues.h"
#include "plugins/asr/output/formats.h"
#include "plugins/asr/output/transcript_writer.h"
#include "plugins/common/html.h"
#include "zoo/display_width.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

constexpr std::int64_t noticed_delay = 100;  // In milliseconds.

std::string timestamp(std::int64_t ms, char decimal_mark) {
  return cat(std::setfill('0'), std::setw(2), ms / 3'600'000, ':', std::setw(2), ms / 60'000 % 60, ':',
             std::setw(2), ms / 1000 % 60, decimal_mark, std::setw(3), ms % 1000);
}

/// SubRip has no escapes, so an invisible word joiner breaks up what players would take for tags or times.
std::string escape_for_srt(std::string_view text) {
  static const Pattern markup(R"(<(?=[/A-Za-z])|[{\\]|--(?=>))");
  return markup.replace(text, "${0}\u2060");
}

class SubtitleWriter : public TranscriptWriter {
 public:
  SubtitleWriter(const Destination& destination, const SubtitleSettings& settings)
      : _out(destination.stream), _is_vtt(fold(destination.extension) == ".vtt"), _settings(settings) {
    refuse_second_recording(destination);
  }

 private:
  void end_recording(const WholeRecording& recording, const Transcript& /*last*/) override {
    std::vector<Cue> cues =
        make_cues(recording, _settings, _is_vtt ? SpeakerNames::Apart : SpeakerNames::InText);
    schedule_cues(cues, recording.span(), _settings);
    if (_is_vtt) _out << "WEBVTT\n\n";
    for (std::int64_t number = 0; const Cue& cue : cues) {
      count_faults(cue, recording.id);
      const char mark = _is_vtt ? '.' : ',';
      if (!_is_vtt) _out << ++number << '\n';
      _out << timestamp(cue.begin, mark) << " --> " << timestamp(cue.end, mark) << '\n';
      if (_is_vtt && !cue.speaker.empty()) _out << "<v " << common::escape_html(tidy(cue.speaker)) << '>';
      for (const std::string& line : cue.lines) {
        _out << (_is_vtt ? common::escape_html(line) : escape_for_srt(tidy(line))) << '\n';
      }
      _out << '\n';
    }
  }

  void count_faults(const Cue& cue, const std::string& id) {
    const auto place = [&] { return cat(quote(id), " at ", timestamp(cue.begin, '.')); };
    const auto is_long = [&](const std::string& line) { return display_width(line) > _settings.line_length; };
    const std::int64_t shown = cue.end - cue.begin;
    if (std::ranges::any_of(cue.lines, is_long)) _wide.add(place);
    if (shown < to_milliseconds(_settings.min_seconds)) _brief.add(place);
    if (1000 * static_cast<double>(cue.columns()) > _settings.reading_speed * static_cast<double>(shown)) {
      _fast.add(place);
    }
    if (cue.delay > noticed_delay) _late.add(place);
  }

  void end_output() override {
    const auto report = [](const Tally& tally, const std::string& what) {
      tally.report("subtitles", what, "cue", Severity::Info);
    };
    report(_wide, cat("a word is over subtitles.line_length (", _settings.line_length, ')'));
    report(_brief, cat("no time for subtitles.min_duration (", _settings.min_seconds, " s)"));
    report(_fast, cat("speech is over subtitles.reading_speed (", _settings.reading_speed, ')'));
    report(_late, "shown late, as several speak at once");
  }

  std::ostream& _out;
  bool _is_vtt;
  SubtitleSettings _settings;
  Tally _wide;
  Tally _brief;
  Tally _fast;
  Tally _late;
};

}  // namespace

std::unique_ptr<ResultWriter> make_subtitle_writer(const Destination& destination,
                                                   const SubtitleSettings& settings) {
  return std::make_unique<SubtitleWriter>(destination, settings);
}

}  // namespace zoo::asr
