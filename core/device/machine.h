#pragma once

#include <string>
#include <vector>

namespace zoo {

std::string cpu_name();

/// The vector extensions that matter for speed, of those this CPU has.
std::vector<std::string> cpu_features();

}  // namespace zoo
