#include "plugins/qe/settings.h"

#include <utility>

#include "plugins/common/settings.h"
#include "plugins/qe/flags.h"
#include "plugins/qe/presets.h"
#include "zoo/text.h"
#include "zoo/text_encoder.h"

namespace zoo::qe {
namespace {

using namespace common;

constexpr double max_size = 8192;

void bind_expert(const SettingBinder& bind, ExpertSettings& expert) {
  const SettingBinder shape = bind.in(Scope::Architecture);
  const SettingBinder stage = bind.in(Scope::Run).only_with("model.expert", {"frozen", "fine_tuned"});
  bind_transformer(shape, shape, expert.layer,
                   {.prefix = "expert.",
                    .width = {"128", max_size},
                    .heads = {"4", max_size},
                    .feed_forward = {"256", max_size},
                    .dropout = "0.1"});
  shape(expert.layers, dimension("expert.layers", {"2", max_size},
                                 "Layers in the expert's encoder, and in each of its decoders."));
  bind(expert.withheld_share,
       share(
           "expert.withheld", "0.3",
           "Share of the post-edits that it never sees, so that the estimator can learn how far to trust it.")
           .above(0)
           .in(Scope::Assets));
  stage(expert.epochs, Setting::integer("expert.epochs", "12",
                                        "The most passes for an expert that the estimator trains first.")
                           .at_least(1));
  stage(
      expert.time_share,
      share("expert.time_share", "0.65", "The largest share of trainer.max_time that it may use.").above(0));
}

/// In the order in which the predictor fills them.
records::Schema result_fields() {
  using records::Field;
  using records::Type;
  return {{"hter", Type::Real},
          Field::list("words", Type::Text),
          Field::list("gaps", Type::Text),
          Field::list("tokens", Type::Text),
          Field::list("bad_word_probabilities", Type::Real),
          Field::optional("parts", Type::Integer)};
}

}  // namespace

void ModelSettings::declare(const SettingBinder& bind) {
  using enum ExpertUse;
  const auto with = [&](std::vector<std::string> roles) {
    return bind.only_with("model.role", std::move(roles));
  };
  const SettingBinder estimator = with({"estimator", "pretrained"});
  const SettingBinder shape = estimator.in(Scope::Architecture);
  bind.in(Scope::Run)
      .choice(role, "model.role",
              {{"estimator", Role::Estimator},
               {"expert", Role::Expert},
               {"pretrained", Role::Pretrained},
               {"similarity", Role::Similarity},
               {"comet", Role::Comet}},
              "Which network it is.");
  with({"estimator", "expert", "pretrained"})(
      vocabulary_size, Setting::integer("vocab.size", "6000", "The most whole words on each side.")
                           .at_least(1)
                           .in(Scope::Assets));
  bind_expert(with({"estimator", "expert", "pretrained"}), expert);
  EncoderSettings().declare(with({"pretrained", "similarity", "comet"}));
  shape.choice(expert_use, "model.expert", {{"frozen", Frozen}, {"fine_tuned", FineTuned}, {"none", None}},
               "How the estimator uses its expert.");
  if (only_scores()) expert_use = None;
  shape(uses_counts, Setting::boolean("model.counts", true,
                                      "Also give it counts of the training data's phrases and word pairs."));
  shape(width,
        dimension("model.width", {"128", max_size}, "Width of the estimator's LSTMs, in each direction."));
  estimator(dropout, share("model.dropout", "0.3", "The estimator's dropout."));
  with({"estimator", "pretrained", "similarity"})(
      spoilt_share,
      share(
          "data.spoil", "0.04",
          "Share of translations that training swaps for their source or an unrelated one, to score as poor.")
          .in(Scope::Run));
}

void PredictionSettings::declare(const SettingBinder& bind) {
  const SettingBinder inference = bind.in(Scope::Inference);
  const SettingBinder filter = inference.only_with("model.role", {"similarity", "comet"});
  inference.choice(
      form, "text.form", {{"auto", std::nullopt}, {"raw", TextForm::Raw}, {"tokenised", TextForm::Tokenised}},
      "Whether to cut lines into words, or only at blanks; auto is as the training text looked.");
  inference(gives_spans,
            Setting::boolean("text.spans", false, "Also give the runs of BAD words, by their characters.")
                .only_with("model.role", {"estimator", "pretrained"}));
  inference(word_threshold, Setting::real("similarity.word_threshold", "0.35",
                                          "A word's counterpart has at least this cosine.")
                                .at_least(-1)
                                .at_most(1)
                                .only_with("model.role", {"similarity"}));
  filter(min_score,
         Setting::real("filter.min_score", "0.5", "The lowest score of a pair to keep.").or_word("none"));
  Setting flags = Setting::choice("filter.flags", flag_names(), "A pair with one of these is not kept.");
  flags.default_value = join(flags.choices, ",");
  filter(dropped_flags, std::move(flags).list().or_word("none"));
}

SegmentReader segment_reader(const Context& context, TextForm usual_form) {
  return {context.cache_dir, read_settings<PredictionSettings>(context.settings).form, usual_form};
}

FamilySpec family_spec() {
  using Need = InputSpec::Need;
  return {.name = "qe",
          .inputs = {{"source", "Sentences, one a line."},
                     {"translation", "The translations to judge.", Need::Optional},
                     {"hter", "Each translation's share of edits, from 0 to 1.", Need::OptionalLabels},
                     {"tags", "OK or BAD for each word, for each gap, or for both in turn.",
                      Need::OptionalLabels},
                     {"post_edit", "Each translation as a person corrected it.", Need::OptionalLabels},
                     {"target", "Good translations for the expert to learn from, in place of the post-edits.",
                      Need::OptionalLabels},
                     {"score", "Each translation's quality on any scale, such as a direct assessment.",
                      Need::OptionalLabels}},
          .settings = declarations_of<ModelSettings, PredictionSettings>(),
          .outputs = {"target", "prediction", "word_label", "word_probability", "word_tag", "gap_label",
                      "gap_probability", "gap_tag", "token_loss", "token_correct"},
          .cost_unit = CostUnit::Tokens,
          .has_int8 = true,
          .formats = {kept_pairs_ending},
          .results = result_fields(),
          .usual_format = ".jsonl",
          .has_cpu_bf16 = true,
          .task = "quality-estimation"};
}

void check_expert(const Settings& settings, Problems& problems) {
  const auto model = read_settings<ModelSettings>(settings);
  if (model.only_scores()) return;
  if (model.expert_use != ExpertUse::None && model.role == Role::Pretrained && settings.has("trainer.lora")) {
    problems.add(settings.locate("trainer.lora") + ": cannot be used with an expert beside the encoder.");
  }
  const auto refuse = [&](const std::string& key, const char* reason) {
    if (settings.entry(key).origin.kind == Origin::Kind::Flag) {
      problems.add(cat(settings.locate(key), ": has no effect ", reason));
    }
  };
  // Only flags, since a run's config lists all of these.
  for (const char* key : {"expert.width", "expert.layers", "expert.heads", "expert.feed_forward",
                          "expert.dropout", "expert.withheld"}) {
    if (model.expert_use == ExpertUse::None) refuse(key, "while model.expert is none.");
  }
  for (const char* key : {"expert.epochs", "expert.time_share"}) {
    if (model.role == Role::Pretrained || !settings.has("trainer.init_from")) break;
    refuse(key, "with trainer.init_from, which brings the expert.");
  }
  if (!settings.has("trainer.max_time")) refuse("expert.time_share", "without trainer.max_time.");
  const transformer::LayerConfig& layer = model.expert.layer;
  if (layer.width % layer.heads == 0) return;
  problems.add(
      cat(settings.locate("expert.heads"), ": must divide expert.width, which is ", layer.width, '.'));
}

void check_role(const Settings& settings, const std::string& prefix, Problems& problems) {
  const auto has = [&](const char* input) { return settings.has(cat(prefix, '.', input)); };
  const auto flag = [&](const char* input) { return cat("--", prefix, '.', input); };
  if (!has("source")) return;
  const bool has_good_text = has("target") || has("post_edit");
  const auto model = read_settings<ModelSettings>(settings);
  if (has("score") && (model.role == Role::Estimator || model.is_expert())) {
    problems.add(
        cat(flag("score"), ": this model learns HTER and tags. qe.pretrained learns scores on any scale."));
    return;
  }
  if (model.is_expert()) {
    if (!has_good_text) {
      problems.add(
          cat("the expert needs a good translation of each source line. Give ", flag("target"), " PATH."));
    }
    return;
  }
  if (!has("translation")) {
    problems.add(cat("the translations to judge are missing. Give ", flag("translation"), " PATH."));
  }
  if (!has("hter") && !has("tags") && !has("post_edit") && !has("score")) {
    problems.add(cat("there are no labels. Give one or more of ", flag("hter"), ", ", flag("tags"), " and ",
                     flag("post_edit"), model.role == Role::Estimator ? "" : ", or " + flag("score"), '.'));
  }
  if (model.only_scores() || settings.has("data.train.score")) return;
  const bool monitors_hter = (settings.has("data.train.hter") || settings.has("data.train.post_edit")) &&
                             !settings.has("trainer.monitor") && !settings.has("trainer.metrics");
  if (monitors_hter && !has("hter") && !has("post_edit")) {
    problems.add(cat("best/ is chosen by HTER, so give ", flag("hter"), " or ", flag("post_edit"),
                     ", or set --trainer.monitor word_f1_mult."));
  }
  if (prefix == "data.train" && !has_good_text && expert_stage(settings) &&
      !settings.has("trainer.init_from")) {
    problems.add(
        cat("the estimator needs an expert. To train one first, give good translations as ",
            flag("post_edit"), " or ", flag("target"),
            ". Or name a trained qe.expert with --trainer.init_from, or do without by --model.expert none."));
  }
}

}  // namespace zoo::qe
