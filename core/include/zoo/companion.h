#pragma once

#include <string>

namespace zoo {

/// For a plugin that keeps a heavy dependency in a library of its own, to load it only when it is needed.
/// Loads libNAME.so from the folder above the plugin that holds `in_plugin`, and returns its symbol NAME. If
/// that fails it returns null, and `dlerror` says why.
const void* load_companion(const void* in_plugin, const std::string& name);

}  // namespace zoo
