#include "zoo/plugin.h"

#include "plugins/nmt/corpora/cleaner.h"
#include "plugins/nmt/demo.h"
#include "plugins/nmt/documents/settings.h"
#include "plugins/nmt/given_translations.h"
#include "plugins/nmt/glossary/settings.h"
#include "plugins/nmt/import/import.h"
#include "plugins/nmt/judge/settings.h"
#include "plugins/nmt/metrics/metrics.h"
#include "plugins/nmt/pretrained/importers.h"
#include "plugins/nmt/settings.h"
#include "plugins/nmt/task.h"
#include "plugins/nmt/vocabularies.h"
#include "zoo/half_precision.h"
#include "zoo/inference_importer.h"
#include "zoo/task.h"

namespace zoo::nmt {
namespace {

// NOLINTNEXTLINE(misc-multiple-inheritance): the further bases are optional abilities, without state.
class TranslationFamily : public Family,
                          public CorpusCleaner,
                          public InferenceImporter,
                          public HalfPrecision {
 public:
  FamilySpec spec() const override { return family_spec(); }

  /// T5 was trained in bfloat16, and its numbers grow beyond that range.
  bool fits_fp16(const Settings& settings) const override {
    return read_settings<ModelSettings>(settings).network.layer.positions != transformer::Positions::Buckets;
  }

  void import_settings(ForeignSettings& settings) const override {
    if (!import_wizard(settings)) import_opennmt(settings);
  }

  bool import_for_inference(ForeignSettings& settings) const override {
    return import_opennmt_inference(settings);
  }

  void check(const Context& context, const Inputs& /*train*/, Problems& problems) const override {
    check_settings(context.settings, problems);
    check_terms_in_training(context.settings, problems);
    check_judging_in_training(context.settings, problems);
    refuse_document_settings(context.settings, problems);
  }

  Assets prepare(const Context& context, const Inputs& train, const Assets* inherited) const override {
    return prepare_vocabularies(context.settings, train, inherited);
  }

  std::unique_ptr<Task> create_task(const Context& context, const Assets& assets) const override {
    return make_task(context, assets);
  }

  std::optional<GivenPredictions> open_predictions(const Context& context, const Inputs& inputs,
                                                   const InputFile& file,
                                                   const std::function<Assets()>& /*assets*/) const override {
    return open_translations(context.settings, inputs, file);
  }

  Demo write_demo(const std::filesystem::path& folder, std::uint64_t seed) const override {
    return write_demo_corpus(folder, seed);
  }
};

}  // namespace
}  // namespace zoo::nmt

ZOO_PLUGIN("nmt", "0.2.0", registrar) {
  using namespace zoo::nmt;
  registrar.add(std::make_unique<TranslationFamily>());
  const zoo::Exporter exporter{.learnt_assets = {longest_asset}};
  registrar.add(zoo::Importer{.model_type = "marian", .convert = import_marian, .exporter = exporter});
  registrar.add(zoo::Importer{.model_type = "t5", .convert = import_t5, .exporter = exporter});
  for (const zoo::Preset& preset : presets()) registrar.add(preset);
  registrar.add(zoo::Importer{"bart", import_bart});
  registrar.add(zoo::Importer{"m2m_100", import_m2m100});
  for (const zoo::Preset& preset : further_presets()) registrar.add(preset);
  for (const auto& metrics : {bleu_metrics(), chrf_metrics(), ter_metrics()}) {
    for (const zoo::MetricSpec& metric : metrics) registrar.add(metric);
  }
}
