#include "plugins/asr/speakers/settings.h"

#include "plugins/common/settings.h"

namespace zoo::asr {

void SpeakerSettings::declare(const SettingBinder& bind) {
  using enum SpeakerMethod;
  const SettingBinder decode = bind.in(Scope::Inference);
  decode.choice(method, "speakers.by",
                {{"auto", std::nullopt}, {"none", None}, {"voice", Voice}, {"channel", Channel}},
                "How to tell who spoke; auto goes by voice for .rttm, for --turns and for a speakers.count.");
  decode.only_with("speakers.by", {"auto", "voice"})(
      count, common::count_or("auto", "speakers.count", "How many speak in each recording.").at_most(100));
  bind.in(Scope::Files)(
      collar,
      common::real_or(
          "auto", collar_key,
          "Seconds on each side of a boundary in --turns that der does not score; auto is NIST's 0.25.")
          .at_least(0));
}

void SpeakerSettings::refuse_collar() const {
  if (collar) throw InputError("speakers.collar has no effect but in zoo eval with --turns.");
}

InputSpec turns_input() {
  return {.name = "turns",
          .help = "Who spoke when, as RTTM, for der in zoo eval.",
          .need = InputSpec::Need::OptionalLabels};
}

void check_speakers_in_training(const Settings& settings, Problems& problems) {
  for (const char* key : {"data.train.turns", "data.valid.turns", SpeakerSettings::collar_key}) {
    if (settings.declares(key) && settings.has(key)) {
      problems.add(settings.locate(key) + ": has no effect in training. Use zoo eval.");
    }
  }
}

}  // namespace zoo::asr
