#pragma once

#include "core/io/files.h"
#include "zoo/atomic_file.h"

namespace zoo {

/// Gives `file` the owner, the mode and the access list of `old`, if that exists, as far as this user may.
void inherit_permissions(const File& file, const fs::path& old);

/// Where a folder is built before it is published.
fs::path staging_folder(const fs::path& target);

/// Swaps that folder with `target` in one step. It takes the permissions of the one that it replaces.
void publish_folder(const fs::path& target);

/// Undoes or finishes a `publish_folder` that was killed half-way, on a file system that cannot swap two
/// names.
void recover_folder(const fs::path& target);

}  // namespace zoo
