#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/nmt/glossary/phrase_finder.h"
#include "plugins/nmt/passage.h"
#include "plugins/nmt/prefix.h"
#include "zoo/settings.h"

namespace zoo::nmt {

struct GlossaryEntry {
  std::string source;
  std::vector<std::string> targets;  ///< Any will do, and the first is preferred.
};

/// Where a text has an entry's source.
struct Term {
  std::size_t begin;
  std::size_t end;
  const GlossaryEntry* entry;
};

/// That of `decode.glossary`, or an empty one. Copies are cheap, and share their entries.
class Glossary {
 public:
  Glossary(const Settings& settings, const Prefixer::Model& model);

  bool empty() const { return _contents == nullptr; }
  /// From left to right, the longest at each place.
  std::vector<Term> find(std::u32string_view text) const;

 private:
  struct Contents {
    std::vector<GlossaryEntry> entries;
    PhraseFinder finder;
  };

  std::shared_ptr<const Contents> _contents;
};

/// Whether a cut before the character `at` would part one of them.
bool is_within(std::span<const Term> terms, std::size_t at);

/// The passage with each of these terms replaced by its translation.
Passage with_targets(const Passage& passage, std::span<const Term> terms, bool as_spans);

}  // namespace zoo::nmt
