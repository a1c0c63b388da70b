#pragma once

#include <vector>

#include "plugins/variant/genome/read.h"

namespace zoo::variant {

/// Left-aligned indels that would turn a clip, or several mismatches at one of the read's ends, into matches.
std::vector<Edit> find_hidden_indels(const Read& read, const Bases& reference);

}  // namespace zoo::variant
