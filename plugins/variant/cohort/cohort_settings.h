#pragma once

#include <optional>
#include <string>

#include "zoo/setting_group.h"

namespace zoo::variant {

struct CohortSettings {
  bool is_joint = false;
  std::optional<std::string> pedigree;

  void declare(const SettingBinder& bind) {
    const SettingBinder files = bind.in(Scope::Files);
    files(is_joint,
          Setting::boolean("call.joint", false,
                           "Write a column for each sample of the reads, which may also be gVCFs."));
    files(pedigree,
          Setting::path("call.pedigree",
                        "A PED file: its sexes set the ploidy of X and Y, and its trios are checked."));
  }
};

}  // namespace zoo::variant
