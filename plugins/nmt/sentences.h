#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "plugins/nmt/glossary/glossary.h"
#include "plugins/nmt/passage.h"

namespace zoo::nmt {

struct Sentence {
  std::u32string_view text;  ///< Of the passage.
  bool is_attached;          ///< Only a line break's markup parts it from the one before.
};

/// By ICU's rules, but never after a common abbreviation or within one of the passage's `terms`.
std::vector<Sentence> sentences_of(const Passage& passage, std::span<const Term> terms);

}  // namespace zoo::nmt
