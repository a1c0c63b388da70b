#include "plugins/asr/audio/settings.h"

#include <charconv>

#include "zoo/error.h"

namespace zoo::asr {

void AudioSettings::declare(const SettingBinder& bind) {
  const SettingBinder files = bind.in(Scope::Files);
  files(track,
        Setting::text("audio.track", "default",
                      "The sound track to hear: its number from 1, or its language's tag, such as eng.")
            .or_word("default"));
  files(channel, Setting::integer("audio.channel", "all", "The channel to hear, from 1; all mixes them.")
                     .at_least(1)
                     .at_most(1024)
                     .or_word("all"));
}

Clip AudioSettings::apply(Clip clip) const {
  if (channel && !clip.channel) clip.channel = *channel - 1;
  if (track.empty() || clip.track) return clip;
  int number = 0;
  const auto [end, error] = std::from_chars(track.data(), track.data() + track.size(), number);
  if (error != std::errc() || end != track.data() + track.size()) {
    clip.track_language = track;
  } else if (number < 1) {
    throw InputError("audio.track: tracks are counted from 1.");
  } else {
    clip.track = number - 1;
  }
  return clip;
}

}  // namespace zoo::asr
