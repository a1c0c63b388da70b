#pragma once

#include "zoo/setting_group.h"

namespace zoo {

struct FoldSettings {
  std::optional<std::int64_t> count;
  std::optional<bool> refits;

  void declare(const SettingBinder& bind) {
    const SettingBinder run = bind.in(Scope::Run);
    run(count, Setting::integer("trainer.folds", "none",
                                "Cross-validate: train this many models, each without one part of the data.")
                   .at_least(2)
                   .at_most(100)
                   .or_word("none"));
    run.only_with("trainer.folds")
        .choice(refits, "trainer.refit", {{"auto", std::nullopt}, {"true", true}, {"false", false}},
                "Whether the model is trained again on all examples, or is the mean of the folds' models.");
  }
};

}  // namespace zoo
