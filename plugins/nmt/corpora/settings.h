#pragma once

#include <optional>
#include <string>
#include <vector>

#include "zoo/error.h"
#include "zoo/setting_group.h"

namespace zoo::nmt {

/// How to read a corpus that has both sides in one file.
struct CorpusSettings {
  std::vector<std::string> pair;  ///< The source's and the target's language or column, or nothing.
  std::optional<std::string> sheet;

  void declare(const SettingBinder& bind);
  std::string cache_key() const;
};

/// Reports those settings if they are malformed, or if none of the command's inputs has a use for them.
void check_corpus_settings(const Settings& settings, Problems& problems);

/// For translating, which reads no corpus.
void refuse_corpus_settings(const Settings& settings);

}  // namespace zoo::nmt
