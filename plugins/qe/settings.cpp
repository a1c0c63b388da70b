#include "plugins/qe/settings.h"

#include "zoo/text.h"

namespace zoo::qe {
namespace {

Setting dimension(const char* key, const char* value, const char* help) {
  return Setting::integer(key, value, help).at_least(1).at_most(8192).in(Scope::Architecture);
}

Setting for_estimator(Setting setting) {
  return std::move(setting).only_with("model.role", {"estimator"});
}

SettingValues expert_values() {
  return {{"model.role", "expert"},           {"data.holdout", "0.03"},     {"trainer.batch_tokens", "1200"},
          {"trainer.max_epochs", "30"},       {"optimizer.lr", "0.003"},    {"optimizer.beta2", "0.98"},
          {"optimizer.weight_decay", "0.05"}, {"optimizer.clip_norm", "1"}, {"optimizer.warmup_steps", "100"},
          {"optimizer.schedule", "linear"},   {"optimizer.hold", "0.4"}};
}

}  // namespace

FamilySpec family_spec() {
  using Need = InputSpec::Need;
  return {
      .name = "qe",
      .inputs = {{"source", "Sentences, one a line, with blanks between their tokens."},
                 {"translation", "The translations to judge, written likewise.", Need::Optional},
                 {"hter", "Each translation's share of edits, from 0 to 1.", Need::OptionalLabels},
                 {"tags", "OK or BAD for each word, for each gap, or for both in turn.",
                  Need::OptionalLabels},
                 {"post_edit", "Each translation as a person corrected it.", Need::OptionalLabels},
                 {"target", "Good translations for the expert to learn from, in place of the post-edits.",
                  Need::OptionalLabels}},
      .settings =
          {
              Setting::choice("model.role", {"estimator", "expert"}, "Which of the two networks to train.")
                  .in(Scope::Run),
              Setting::integer("vocab.size", "6000", "The most whole words on each side.")
                  .at_least(1)
                  .in(Scope::Assets),
              dimension("expert.width", "128", "Width of the expert."),
              dimension("expert.layers", "2", "Layers in its encoder, and in each of its decoders."),
              dimension("expert.heads", "4", "Its attention heads."),
              dimension("expert.feed_forward", "256", "Width of its feed-forward layers."),
              Setting::real("expert.dropout", "0.1", "Its dropout.")
                  .at_least(0)
                  .below(1)
                  .in(Scope::Architecture),
              Setting::real("expert.withheld", "0.3",
                            "Share of the post-edits that it never sees, so that the estimator can learn how "
                            "far to trust it.")
                  .above(0)
                  .below(1)
                  .in(Scope::Assets),
              Setting::integer("expert.epochs", "12",
                               "The most passes for an expert that the estimator trains first.")
                  .at_least(1)
                  .in(Scope::Run)
                  .only_with("model.expert", {"frozen", "fine_tuned"}),
              Setting::real("expert.time_share", "0.65",
                            "The largest share of trainer.max_time that it may use.")
                  .above(0)
                  .below(1)
                  .in(Scope::Run)
                  .only_with("model.expert", {"frozen", "fine_tuned"}),
              for_estimator(Setting::choice("model.expert", {"frozen", "fine_tuned", "none"},
                                            "How the estimator uses its expert.")
                                .in(Scope::Architecture)),
              for_estimator(
                  Setting::boolean("model.counts", true,
                                   "Also give it counts of the training data's phrases and word pairs.")
                      .in(Scope::Architecture)),
              for_estimator(
                  dimension("model.width", "128", "Width of the estimator's LSTMs, in each direction.")),
              for_estimator(
                  Setting::real("model.dropout", "0.3", "The estimator's dropout.").at_least(0).below(1)),
              for_estimator(Setting::real("data.spoil", "0.04",
                                          "Share of translations that training swaps for their source or an "
                                          "unrelated one, to score as poor.")
                                .at_least(0)
                                .below(1)
                                .in(Scope::Run)),
          },
      .outputs = {"target", "prediction", "word_label", "word_probability", "word_tag", "gap_label",
                  "gap_probability", "gap_tag", "token_loss", "token_correct"},
      .cost_unit = CostUnit::Tokens,
      .formats = {".jsonl"}};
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
           .reduced = small},
          {.name = "qe.expert",
           .summary = "QEBrain's bilingual expert, which learns from parallel text for qe.estimator",
           .values = expert_values(),
           .reduced = small}};
}

std::optional<FirstStage> expert_stage(const Settings& settings) {
  if (is_expert(settings) || settings.text("model.expert") == "none") return std::nullopt;
  FirstStage stage{"qe.expert", expert_values(), settings.real("expert.time_share")};
  stage.values["trainer.max_epochs"] = settings.text("expert.epochs");
  return stage;
}

void check_expert(const Settings& settings, Problems& problems) {
  const auto refuse = [&](const std::string& key, const char* reason) {
    if (settings.entry(key).origin.kind == Origin::Kind::Flag) {
      problems.add(cat(settings.locate(key), ": has no effect ", reason));
    }
  };
  // Only flags, since a run's config lists all of these.
  for (const char* key : {"expert.width", "expert.layers", "expert.heads", "expert.feed_forward",
                          "expert.dropout", "expert.withheld"}) {
    if (settings.text("model.expert") == "none") refuse(key, "while model.expert is none.");
  }
  for (const char* key : {"expert.epochs", "expert.time_share"}) {
    if (settings.has("trainer.init_from")) refuse(key, "with trainer.init_from, which brings the expert.");
  }
  if (!settings.has("trainer.max_time")) refuse("expert.time_share", "without trainer.max_time.");
  if (settings.integer("expert.width") % settings.integer("expert.heads") == 0) return;
  problems.add(cat(settings.locate("expert.heads"), ": must divide expert.width, which is ",
                   settings.integer("expert.width"), '.'));
}

void check_role(const Settings& settings, const std::string& prefix, Problems& problems) {
  const auto has = [&](const char* input) { return settings.has(cat(prefix, '.', input)); };
  const auto flag = [&](const char* input) { return cat("--", prefix, '.', input); };
  if (!has("source")) return;
  const bool has_good_text = has("target") || has("post_edit");
  if (is_expert(settings)) {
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
