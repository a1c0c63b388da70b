#include "plugins/asr/live/settings.h"

#include "plugins/common/settings.h"

namespace zoo::asr {

void LiveSettings::declare(const SettingBinder& bind) {
  const SettingBinder files = bind.in(Scope::Files);
  const SettingBinder live = files.only_with("live.rate");
  files(rate, common::count_or(
                  "none", "live.rate",
                  "Read the input as raw samples, so many a second, and write words as they are spoken.")
                  .at_least(4000)
                  .at_most(384'000));
  live(channels,
       common::count_or("auto", "live.channels", "Its channels; auto is what a WAV header says, or 1.")
           .at_most(64));
  live.choice(format, "live.format",
              {{"auto", std::nullopt},
               {"s16", SampleFormat::S16},
               {"s24", SampleFormat::S24},
               {"s32", SampleFormat::S32},
               {"f32", SampleFormat::F32},
               {"u8", SampleFormat::U8}},
              "Its samples, which are little-endian; auto is what a WAV header says, or s16.");
  live(step, Setting::duration("live.step", "1s", "How often unbroken speech is heard anew.")
                 .at_least(0.1)
                 .at_most(10));
  live(patience, Setting::duration("live.patience", "2.1s",
                                   "The longest that a word waits for two steps to agree on it.")
                     .at_least(0.2)
                     .at_most(30));
}

bool is_live(const Settings& settings) {
  return settings.has("live.rate");
}

}  // namespace zoo::asr
