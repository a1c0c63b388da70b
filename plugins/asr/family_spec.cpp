#include "plugins/asr/audio/settings.h"
#include "plugins/asr/live/settings.h"
#include "plugins/asr/output/settings.h"
#include "plugins/asr/settings.h"
#include "plugins/asr/speakers/settings.h"
#include "plugins/asr/voice/settings.h"
#include "plugins/asr/writer.h"

namespace zoo::asr {

FamilySpec family_spec() {
  return {
      .name = "asr",
      .inputs =
          {{.name = "audio",
            .help = "A recording or video, a folder of them, a Kaldi folder, or a listing in CSV, "
                    "TSV or JSON Lines.",
            .upload = InputSpec::Upload::Bytes},
           {.name = "transcript",
            .help = "What is said in a single recording, plain or timed. In prediction, its words are timed.",
            .need = InputSpec::Need::Optional,
            .upload = InputSpec::Upload::Unused},
           turns_input()},
      .settings = declarations_of<ModelSettings, AudioSettings, DecodeSettings, VoiceSettings,
                                  SpeakerSettings, SubtitleSettings, LiveSettings>(),
      .outputs = {"token_loss", "token_correct", "hypothesis", "reference", "english_hypothesis",
                  "english_reference"},
      .cost_unit = CostUnit::Seconds,
      .weighs_corpora = true,
      .batch_size = 16,
      .has_int8 = true,
      .formats = output_formats(),
      .results = result_fields(),
      .has_cpu_bf16 = true,
      .task = "automatic-speech-recognition"};
}

}  // namespace zoo::asr
