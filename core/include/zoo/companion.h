#pragma once

#include <string>

namespace zoo {

/// For a heavy dependency that is kept in a library of its own, to load it only when it is needed. Loads
/// lib/zoo/libNAME.so and returns its symbol NAME. If that fails it returns null, and `dlerror` says why.
const void* load_companion(const std::string& name);

}  // namespace zoo
