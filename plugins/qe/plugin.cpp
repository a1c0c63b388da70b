#include "zoo/plugin.h"
#include "plugins/qe/demo.h"
#include "plugins/qe/given_estimates.h"
#include "plugins/qe/metrics.h"
#include "plugins/qe/settings.h"
#include "plugins/qe/tasks.h"

namespace zoo::qe {
namespace {

class QualityFamily : public Family {
 public:
  FamilySpec spec() const override { return family_spec(); }

  void check(const Context& context, const Inputs& /*train*/, Problems& problems) const override {
    check_expert(context.settings, problems);
    if (context.settings.has("trainer.folds")) {
      problems.add(
          context.settings.locate("trainer.folds") +
          ": an estimator's counts come from the labels of all folds, so its scores would be too good.");
    }
    for (const char* prefix : {"data.train", "data.valid"}) check_role(context.settings, prefix, problems);
  }

  Assets prepare(const Context& context, const Inputs& train, const Assets* inherited) const override {
    return prepare_lexicon(context, train, inherited);
  }
  std::optional<FirstStage> first_stage(const Context& context) const override {
    return expert_stage(context.settings);
  }

  std::unique_ptr<Task> create_task(const Context& context, const Assets& assets) const override {
    return read_settings<ModelSettings>(context.settings).is_expert ? make_expert_task(context, assets)
                                                                    : make_estimator_task(context, assets);
  }

  std::optional<GivenPredictions> open_predictions(const Context& context, const Inputs& inputs,
                                                   const InputFile& file,
                                                   const std::function<Assets()>& /*assets*/) const override {
    return open_estimates(inputs, file, context.cache_dir);
  }

  Demo write_demo(const std::filesystem::path& folder, std::uint64_t seed) const override {
    return write_demo_corpus(folder, seed);
  }
};

}  // namespace

}  // namespace zoo::qe

ZOO_PLUGIN("qe", "0.2.0", registrar) {
  registrar.add(std::make_unique<zoo::qe::QualityFamily>());
  for (const zoo::Preset& preset : zoo::qe::presets()) registrar.add(preset);
  for (const zoo::MetricSpec& metric : zoo::qe::tag_metrics()) registrar.add(metric);
}
