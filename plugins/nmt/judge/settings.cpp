#include "plugins/nmt/judge/settings.h"

#include "plugins/common/settings.h"

namespace zoo::nmt {

void JudgeSettings::declare(const SettingBinder& bind) {
  using enum Reranking;
  const SettingBinder decode = bind.in(Scope::Inference);
  decode.choice(reranking, "decode.rerank", {{"none", None}, {"mbr", Consensus}, {"qe", Quality}},
                "Choose the candidate that is most like the others by chrF, or with the help of decode.qe.");
  decode(candidates,
         common::count_or("auto", "decode.candidates", "How many there are; auto is 16 for mbr, or the beam.")
             .at_least(2)
             .at_most(128)
             .only_with("decode.rerank", {"mbr", "qe"}));
  // A model may come from anyone, so it cannot name another.
  bind(estimator, common::text_or("none", "decode.qe", "A qe model, which estimates each sentence's quality.")
                      .in(Scope::Files));
  decode(quality_weight, Setting::real("decode.qe_weight", "1",
                                       "A candidate counts by its score plus its quality times this.")
                             .above(0)
                             .only_with("decode.rerank", {"qe"}));
  decode(review_below, Setting::real("decode.review_below", "0.7", "A lower quality gets the flag 'poor'.")
                           .or_word("none")
                           .only_with("decode.qe"));
}

InputSpec scored_input() {
  return {.name = "translation",
          .help = "For zoo predict: translations to score, in place of making its own.",
          .need = InputSpec::Need::Optional,
          .upload = InputSpec::Upload::Unused};
}

void check_judging_in_training(const Settings& settings, Problems& problems) {
  for (const char* key : {"decode.qe", "data.train.translation", "data.valid.translation"}) {
    if (!settings.has(key)) continue;
    problems.add(settings.locate(key) + ": has no effect in training. It is for zoo predict.");
  }
}

}  // namespace zoo::nmt
