#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "zoo/setting_group.h"

namespace zoo {

/// Which weights are trained, how, and how fast. The lists hold patterns; see core/model/weight_names.h.
struct WeightSettings {
  std::vector<std::string> frozen;
  std::vector<std::string> always_frozen;
  std::optional<std::int64_t> lora_rank;
  std::optional<double> lora_alpha;
  std::vector<std::string> lora_layers;
  std::vector<std::string> unfrozen;
  std::vector<std::string> group_rates;  ///< Each is PATTERN=RATE.

  void declare(const SettingBinder& bind) {
    const SettingBinder run = bind.in(Scope::Run);
    const SettingBinder lora = run.only_with("trainer.lora");
    const auto patterns = [](const char* key, const char* word, const char* help) {
      return Setting::text(key, word, help).or_word(word).list();
    };
    run(frozen, patterns("trainer.freeze", "none",
                         "Weights to leave as they are: names, their prefixes or * patterns."));
    bind(always_frozen,
         patterns("trainer.always_frozen", "none",
                  "The same, and inherited by fine-tunes: an import lists here what its format cannot store.")
             .in(Scope::Architecture));
    run(lora_rank,
        Setting::integer("trainer.lora", "none",
                         "Train and save only adapters of this rank, such as 16, on linear layers.")
            .at_least(1)
            .at_most(1024)
            .or_word("none")
            .only_with("trainer.init_from"));
    lora(lora_alpha, Setting::real("trainer.lora_alpha", "auto",
                                   "Adapters are scaled by this over the rank; auto is twice the rank.")
                         .above(0)
                         .or_word("auto"));
    lora(lora_layers, patterns("trainer.lora_layers", "auto",
                               "The layers to adapt, such as queries,values; auto takes attention and "
                               "feed-forward layers, or all if there are none."));
    lora(unfrozen, patterns("trainer.unfreeze", "none", "Weights to train whole, beside the adapters."));
    bind(group_rates, patterns("optimizer.lr_groups", "none",
                               "Other peak rates for some weights, such as encoder=1e-5. The first that "
                               "matches a weight holds."));
  }
};

}  // namespace zoo
