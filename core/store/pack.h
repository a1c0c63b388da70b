#pragma once

// A model as one file: a plain tar archive, so that its weights can be mapped where they lie. Its first entry
// names the format and holds the manifest's checksum. Nothing in it depends on the time or the user.

#include "core/store/parcel.h"

namespace zoo {

/// By its first bytes, or by its ending if those are damaged.
bool is_pack(const fs::path& path);

void write_pack(const Parcel& parcel, const fs::path& output);

/// Throws an InputError unless each byte is as `write_pack` left it. The weights are checked when they are
/// read.
Checkpoint open_pack(const fs::path& path);

}  // namespace zoo
