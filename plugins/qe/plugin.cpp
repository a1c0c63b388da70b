#include "zoo/plugin.h"
#include "plugins/qe/comet.h"
#include "plugins/qe/demo.h"
#include "plugins/qe/given_estimates.h"
#include "plugins/qe/metrics.h"
#include "plugins/qe/presets.h"
#include "plugins/qe/settings.h"
#include "plugins/qe/similarity.h"
#include "plugins/qe/tasks.h"
#include "zoo/text_encoder.h"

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
    const Role role = read_settings<ModelSettings>(context.settings).role;
    if (role == Role::Similarity) return prepare_similarity(inherited);
    if (role == Role::Comet) return prepare_comet(inherited);
    if (role != Role::Pretrained && inherited != nullptr && inherited->contains(TextEncoder::config_file)) {
      throw InputError(
          "trainer.init_from: that model has a pretrained encoder, so train qe.pretrained from it.");
    }
    const Assets* lexicon = inherited != nullptr && has_lexicon(*inherited) ? inherited : nullptr;
    if (lexicon == nullptr && expert_stage(context.settings) && !train.at(0).contains("post_edit") &&
        !train.at(0).contains("target")) {
      throw InputError(
          "the expert learns from good translations. Give --data.train.post_edit or --data.train.target, or "
          "do without it by --model.expert none.");
    }
    Assets assets = role == Role::Pretrained ? encoder_assets(inherited) : Assets();
    assets.merge(prepare_lexicon(context, train, lexicon));
    return assets;
  }

  std::optional<FirstStage> first_stage(const Context& context) const override {
    return expert_stage(context.settings);
  }

  std::unique_ptr<Task> create_task(const Context& context, const Assets& assets) const override {
    const Role role = read_settings<ModelSettings>(context.settings).role;
    if (role == Role::Similarity) return make_similarity_task(context, assets);
    if (role == Role::Comet) return make_comet_task(context, assets);
    if (role != Role::Pretrained && context.settings.text("precision") == "int8") {
      throw InputError(context.settings.locate("precision") +
                       ": only a pretrained encoder has int8, and this model has none.");
    }
    return role == Role::Expert ? make_expert_task(context, assets) : make_estimator_task(context, assets);
  }

  std::optional<GivenPredictions> open_predictions(const Context& context, const Inputs& inputs,
                                                   const InputFile& file,
                                                   const std::function<Assets()>& /*assets*/) const override {
    return open_estimates(inputs, file, segment_reader(context, TextForm::Tokenised));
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
  registrar.add(zoo::Importer{zoo::TextEncoder::model_type, zoo::qe::import_similarity});
  registrar.add(zoo::Importer{"comet", zoo::qe::import_comet, "hparams.yaml"});
}
