#pragma once

#include <optional>
#include <string>

#include "core/io/files.h"
#include "core/store/artifact.h"
#include "core/store/name.h"

namespace zoo::oci {

/// Remembers in the cache which repository of a registry last had a blob, since a registry links a blob into
/// another repository only if it is told where from.
void note_sighting(const fs::path& cache_dir, const ModelName& name, const Blob& blob);

/// The path of another repository on the name's host.
std::optional<std::string> last_sighting(const fs::path& cache_dir, const ModelName& name, const Blob& blob);

}  // namespace zoo::oci
