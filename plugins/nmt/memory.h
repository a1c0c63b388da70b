#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "plugins/nmt/documents/stored_pair.h"

namespace zoo::nmt {

/// Earlier translations, by their source. It must be the same but for white space, and for what markup means.
class TranslationMemory {
 public:
  struct Match {
    std::string text;
    bool needs_review = false;
  };

  /// TMX or XLIFF. Of two translations the later stands, unless only the earlier was reviewed.
  TranslationMemory(const std::vector<std::string>& files, const LanguagePair& languages);

  bool is_empty() const { return _matches.empty(); }
  /// Both have a document's markup as in `tagged_line`.
  std::optional<Match> find(std::string_view line) const;

 private:
  void read(StoredPairs& pairs, const std::string& name);

  std::unordered_map<std::string, Match> _matches;
};

}  // namespace zoo::nmt
