#pragma once

#include "core/io/files.h"
#include "zoo/atomic_file.h"

namespace zoo {

/// Gives the finished folder `staged` the name `target` in one step. What was at `target` moves to
/// `retired`, or is deleted if that is empty.
void publish_folder(const fs::path& staged, const fs::path& target, const fs::path& retired = {});

/// Undoes a `publish_folder` that was killed half-way, on a file system that cannot swap two names.
void recover_folder(const fs::path& target);

}  // namespace zoo
