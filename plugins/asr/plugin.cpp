#include "zoo/plugin.h"

#include "plugins/asr/assets.h"
#include "plugins/asr/demo.h"
#include "plugins/asr/given_transcripts.h"
#include "plugins/asr/metrics.h"
#include "plugins/asr/settings.h"
#include "plugins/asr/speakers/scorer.h"
#include "plugins/asr/speakers/settings.h"
#include "plugins/asr/task.h"
#include "plugins/asr/wav2vec2/backbone.h"
#include "plugins/asr/wav2vec2/wav2vec2.h"
#include "plugins/asr/whisper/exporter.h"
#include "plugins/asr/whisper/whisper.h"
#include "zoo/half_precision.h"
#include "zoo/task.h"

namespace zoo::asr {
namespace {

bool is_wav2vec2(const Context& context) {
  return read_settings<ModelSettings>(context.settings).is_wav2vec2();
}

// NOLINTNEXTLINE(misc-multiple-inheritance): the second base is an optional ability, without state.
class SpeechFamily : public Family, public HalfPrecision {
 public:
  FamilySpec spec() const override { return family_spec(); }

  bool fits_fp16(const Settings& /*settings*/) const override { return true; }

  void check(const Context& context, const Inputs& /*train*/, Problems& problems) const override {
    check_settings(context.settings, problems);
    check_speakers_in_training(context.settings, problems);
  }

  Assets prepare(const Context& context, const Inputs& train, const Assets* inherited) const override {
    return is_wav2vec2(context) ? prepare_wav2vec2_assets(context.settings, train, inherited)
                                : prepare_assets(context.settings, train, inherited);
  }

  std::unique_ptr<Task> create_task(const Context& context, const Assets& assets) const override {
    require_fitting(context.settings);
    return is_wav2vec2(context) ? make_wav2vec2_task(context, assets) : make_task(context, assets);
  }

  std::optional<GivenPredictions> open_predictions(const Context& context, const Inputs& inputs,
                                                   const InputFile& file,
                                                   const std::function<Assets()>& assets) const override {
    const auto speakers = read_settings<SpeakerSettings>(context.settings);
    if (has_turns(speakers, inputs)) return open_turns(speakers, inputs, file);
    return open_transcripts(context.settings, inputs, file, assets);
  }

  Demo write_demo(const std::filesystem::path& folder, std::uint64_t seed) const override {
    return write_demo_tunes(folder, seed);
  }
};

}  // namespace
}  // namespace zoo::asr

ZOO_PLUGIN("asr", "0.2.0", registrar) {
  registrar.add(std::make_unique<zoo::asr::SpeechFamily>());
  registrar.add(zoo::Importer{.model_type = "whisper",
                              .convert = zoo::asr::import_whisper,
                              .exporter = zoo::asr::whisper_exporter()});
  for (const zoo::Preset& preset : zoo::asr::presets()) registrar.add(preset);
  registrar.add(zoo::asr::whisper_turbo());
  registrar.add(zoo::Importer{"wav2vec2", zoo::asr::import_wav2vec2});
  registrar.add(zoo::asr::wav2vec2_backbone());
  for (const zoo::MetricSpec& metric : zoo::asr::error_metrics()) registrar.add(metric);
}
