#pragma once

#include <optional>
#include <string>
#include <vector>

#include "zoo/error.h"
#include "zoo/setting_group.h"

namespace zoo::nmt {

struct DocumentSettings {
  std::string format;  ///< Also "auto" or "lines".
  std::vector<std::string> memories;
  std::optional<std::string> source_locale;
  std::optional<std::string> target_locale;

  void declare(const SettingBinder& bind);
};

/// Reports those that are set, for training and evaluation, which have no use for them.
void refuse_document_settings(const Settings& settings, Problems& problems);

}  // namespace zoo::nmt
