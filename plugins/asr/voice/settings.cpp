#include "plugins/asr/voice/settings.h"

namespace zoo::asr {

void VoiceSettings::declare(const SettingBinder& bind) {
  const SettingBinder decode = bind.in(Scope::Inference);
  decode.choice(detects, "decode.voice_activity", {{"auto", std::nullopt}, {"true", true}, {"false", false}},
                "Hear only what a detector takes for speech; auto does in long recordings if the model "
                "learnt from speech, and in all for a pretrained Whisper.");
  decode(threshold, Setting::real("decode.voice_threshold", "0.5",
                                  "How sure the detector must be. Lower keeps more doubtful sounds.")
                        .above(0)
                        .below(1)
                        .only_with("decode.voice_activity", {"auto", "true"}));
  decode(mixes_languages,
         Setting::boolean("decode.mixed_languages", false,
                          "Detect the language anew after each pause, which takes several times as long.")
             .only_with("model.network", {"whisper"}));
}

}  // namespace zoo::asr
