#include "plugins/qe/settings.h"

#include "plugins/common/settings.h"
#include "zoo/text.h"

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

SettingValues expert_values() {
  return {{"model.role", "expert"},           {"data.holdout", "0.03"},     {"trainer.batch_tokens", "1200"},
          {"trainer.max_epochs", "30"},       {"optimizer.lr", "0.003"},    {"optimizer.beta2", "0.98"},
          {"optimizer.weight_decay", "0.05"}, {"optimizer.clip_norm", "1"}, {"optimizer.warmup_steps", "100"},
          {"optimizer.schedule", "linear"},   {"optimizer.hold", "0.4"}};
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
  const SettingBinder estimator = bind.only_with("model.role", {"estimator"});
  const SettingBinder shape = estimator.in(Scope::Architecture);
  bind.in(Scope::Run)
      .choice(is_expert, "model.role", {{"estimator", false}, {"expert", true}},
              "Which of the two networks to train.");
  bind(vocabulary_size, Setting::integer("vocab.size", "6000", "The most whole words on each side.")
                            .at_least(1)
                            .in(Scope::Assets));
  bind_expert(bind, expert);
  shape.choice(expert_use, "model.expert", {{"frozen", Frozen}, {"fine_tuned", FineTuned}, {"none", None}},
               "How the estimator uses its expert.");
  shape(uses_counts, Setting::boolean("model.counts", true,
                                      "Also give it counts of the training data's phrases and word pairs."));
  shape(width,
        dimension("model.width", {"128", max_size}, "Width of the estimator's LSTMs, in each direction."));
  estimator(dropout, share("model.dropout", "0.3", "The estimator's dropout."));
  estimator(
      spoilt_share,
      share(
          "data.spoil", "0.04",
          "Share of translations that training swaps for their source or an unrelated one, to score as poor.")
          .in(Scope::Run));
}

FamilySpec family_spec() {
  using Need = InputSpec::Need;
  return {.name = "qe",
          .inputs = {{"source", "Sentences, one a line, with blanks between their tokens."},
                     {"translation", "The translations to judge, written likewise.", Need::Optional},
                     {"hter", "Each translation's share of edits, from 0 to 1.", Need::OptionalLabels},
                     {"tags", "OK or BAD for each word, for each gap, or for both in turn.",
                      Need::OptionalLabels},
                     {"post_edit", "Each translation as a person corrected it.", Need::OptionalLabels},
                     {"target", "Good translations for the expert to learn from, in place of the post-edits.",
                      Need::OptionalLabels}},
          .settings = declarations_of<ModelSettings>(),
          .outputs = {"target", "prediction", "word_label", "word_probability", "word_tag", "gap_label",
                      "gap_probability", "gap_tag", "token_loss", "token_correct"},
          .cost_unit = CostUnit::Tokens,
          .results = result_fields(),
          .usual_format = ".jsonl",
          .has_cpu_bf16 = true,
          .task = "quality-estimation"};
}

std::vector<Preset> presets() {
  const SettingValues small{{"expert.width", "32"},
                            {"expert.feed_forward", "32"},
                            {"expert.layers", "1"},
                            {"model.width", "24"},
                            {"trainer.batch_tokens", "200"}};
  return {{.name = "qe.estimator",
           .summary = "Quality estimation: scores translations and tags their errors, without a reference",
           .values = {{"data.holdout", "0.05"},
                      {"trainer.batch_tokens", "1000"},
                      {"trainer.max_epochs", "5"},
                      {"trainer.ema", "0.995"},
                      {"optimizer.lr", "0.002"},
                      {"optimizer.weight_decay", "0.1"},
                      {"optimizer.clip_norm", "1"},
                      {"optimizer.schedule", "linear"},
                      {"optimizer.hold", "0.3"}},
           .reduced = small,
           .search = {{"optimizer.lr.log", "0.0005,0.005"},
                      {"optimizer.weight_decay.log", "0.01,0.3"},
                      {"model.dropout.uniform", "0.1,0.5"}}},
          {.name = "qe.expert",
           .summary = "QEBrain's bilingual expert, which learns from parallel text for qe.estimator",
           .values = expert_values(),
           .reduced = small,
           .search = {{"optimizer.lr.log", "0.001,0.008"}, {"expert.dropout.uniform", "0,0.3"}}}};
}

std::optional<FirstStage> expert_stage(const Settings& settings) {
  const auto model = read_settings<ModelSettings>(settings);
  if (model.is_expert || model.expert_use == ExpertUse::None) return std::nullopt;
  FirstStage stage{"qe.expert", expert_values(), model.expert.time_share};
  stage.values["trainer.max_epochs"] = std::to_string(model.expert.epochs);
  return stage;
}

void check_expert(const Settings& settings, Problems& problems) {
  const auto model = read_settings<ModelSettings>(settings);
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
    if (settings.has("trainer.init_from")) refuse(key, "with trainer.init_from, which brings the expert.");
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
  if (read_settings<ModelSettings>(settings).is_expert) {
    if (!has_good_text) {
      problems.add(
          cat("the expert needs a good translation of each source line. Give ", flag("target"), " PATH."));
    }
    return;
  }
  if (!has("translation")) {
    problems.add(cat("the translations to judge are missing. Give ", flag("translation"), " PATH."));
  }
  if (!has("hter") && !has("tags") && !has("post_edit")) {
    problems.add(cat("there are no labels. Give one or more of ", flag("hter"), ", ", flag("tags"), " and ",
                     flag("post_edit"), '.'));
  }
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
