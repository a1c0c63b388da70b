#pragma once

#include "plugins/nmt/alphabet.h"
#include "plugins/nmt/passage.h"
#include "zoo/vocabulary.h"

namespace zoo::nmt {

/// Makes spans of the words and signs that a model would not read as they are written. `tokens` are those of
/// the whole passage. Returns whether it may have changed.
bool find_unspellable(Passage& passage, std::span<const Token> tokens, const Vocabulary& vocabulary,
                      const Alphabet& alphabet);

/// Whether its tokens for a tidy text give that text again.
bool can_spell(const Vocabulary& vocabulary, std::string_view text);

}  // namespace zoo::nmt
