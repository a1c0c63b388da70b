#pragma once

#include "plugins/tabular/profile.h"

namespace zoo::tabular {

/// Whether a column's values are phrases, and varied enough for their words to say more than they do as
/// categories.
bool looks_like_prose(const Counts& values);

/// Learns the n-grams of each of these columns, in one pass. One that has none in two rows gets none.
std::vector<Column> fit_ngrams(const Inputs& inputs, TableOptions options,
                               const std::vector<std::string>& names);

}  // namespace zoo::tabular
