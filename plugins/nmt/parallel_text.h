#pragma once

#include <functional>
#include <string>
#include <vector>

#include "zoo/inputs.h"

namespace zoo::nmt {

struct LinePair {
  std::int64_t line = 0;
  std::string source;
  std::string target;
};

/// Passes on the corpus's lines as they stand, some thousands at a time. Throws an InputError with both
/// counts if one file ends before the other.
void read_pairs(const Corpus& corpus, const std::function<void(const std::vector<LinePair>&)>& take);

}  // namespace zoo::nmt
