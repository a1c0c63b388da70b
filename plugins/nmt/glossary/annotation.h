#pragma once

// A model learns to use terms from sources that are followed by a few words of their own target, in any order
// and sometimes with a wrong ending (after Jon et al., 2021). That needs no alignment and no new token.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/random.h"
#include "zoo/vocabulary.h"

namespace zoo::nmt {

/// Adds the term and another end token to a source that has its own, unless it then had over `most_tokens`.
void annotate(std::vector<Token>& source, std::string_view term, const Vocabulary& vocabulary,
              std::int64_t most_tokens);

/// Up to three, of one word or two.
std::vector<std::string> draw_terms(std::string_view target, Random& random);

}  // namespace zoo::nmt
