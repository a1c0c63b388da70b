#include "plugins/asr/output/settings.h"

#include "plugins/asr/writer.h"
#include "zoo/error.h"

namespace zoo::asr {

void SubtitleSettings::declare(const SettingBinder& bind) {
  const SettingBinder show = bind.in(Scope::Inference);
  show(line_length,
       Setting::integer("subtitles.line_length", "42",
                        "The most characters in a line; a Chinese, Japanese or Korean one is two.")
           .at_least(1)
           .at_most(500));
  show(lines, Setting::integer("subtitles.lines", "2", "The most lines in a cue.").at_least(1).at_most(10));
  show(min_seconds, Setting::duration("subtitles.min_duration", "1s", "The least time that a cue is shown.")
                        .at_least(0)
                        .at_most(600));
  show(max_seconds, Setting::duration("subtitles.max_duration", "7s", "The most time that a cue is shown.")
                        .at_least(0.1)
                        .at_most(600));
  show(
      reading_speed,
      Setting::real("subtitles.reading_speed", "20", "The most characters to read in a second.").at_least(1));
}

void check_subtitle_settings(const CallOptions& call) {
  const Settings& settings = call.settings;
  Problems problems;
  if (const auto own = read_settings<SubtitleSettings>(settings); own.min_seconds > own.max_seconds) {
    problems.add(settings.locate("subtitles.min_duration") + ": must not be above subtitles.max_duration.");
  }
  // A server has no input yet, and any request may ask for subtitles.
  if (settings.declares("input.audio") && settings.has("input.audio") && !are_subtitles(call.extension)) {
    for (const Setting& setting : declarations_of<SubtitleSettings>()) {
      if (settings.entry(setting.key).origin.is_users()) {
        problems.add(settings.locate(setting.key) + ": has no effect unless -o ends in .srt or .vtt.");
      }
    }
  }
  problems.raise();
}

}  // namespace zoo::asr
