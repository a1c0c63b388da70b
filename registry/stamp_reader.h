#pragma once

#include <filesystem>

#include "zoo/stamp.h"

namespace zoo {

/// Reads a plugin's stamp from the file, without loading it. Throws an error that says why if the file is not
/// a whole shared library for this processor, or has no stamp.
PluginStamp read_stamp(const std::filesystem::path& file);

/// Throws an error that gives both sides' values if this host cannot load a plugin with that stamp.
void require_compatible(const PluginStamp& plugin);

}  // namespace zoo
