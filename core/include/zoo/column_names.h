#pragma once

#include <string>
#include <vector>

namespace zoo {

/// Renames the repeats of a name as pandas does, to a.1, a.2 and so on, and warns of it. Unnamed columns stay
/// so. `file` is for the warning.
void tell_apart(std::vector<std::string>& columns, const std::string& file);

}  // namespace zoo
