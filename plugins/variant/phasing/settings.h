#pragma once

#include <optional>
#include <string>

#include "zoo/setting_group.h"

namespace zoo::variant {

struct PhaseSettings {
  bool is_on = false;
  std::optional<std::string> haplotags;

  void declare(const SettingBinder& bind) {
    bind(is_on, Setting::boolean("call.phase", false, "Phase heterozygous calls by the reads that link them.")
                    .in(Scope::Inference));
    // In this scope neither a stored model nor a request to a server can name a file to write.
    bind(haplotags,
         Setting::text("call.haplotags", "none", "A BAM file to write: the reads, with HP and PS tags.")
             .or_word("none")
             .in(Scope::Files)
             .only_with("call.phase", {"true"}));
  }
};

}  // namespace zoo::variant
