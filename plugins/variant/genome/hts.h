#pragma once

#include <htslib/hts.h>
#include <filesystem>
#include <memory>
#include <span>

#include "plugins/variant/genome/regions.h"

namespace zoo::variant {

template <auto release>
struct HtsDeleter {
  template <typename T>
  void operator()(T* handle) const {
    release(handle);
  }
};

/// Owns an object of htslib: Owned<htsFile, hts_close>.
template <typename T, auto release>
using Owned = std::unique_ptr<T, HtsDeleter<release>>;

/// Call before using htslib, and before threads do. It stops htslib's own messages, and its downloading of
/// references.
void prepare_htslib();

/// Whether one is too long for a .bai or .tbi index.
bool needs_csi(std::span<const Contig> contigs);
/// Of the smallest bin of a .csi index.
constexpr int csi_shift = 14;

/// Calls `note_reading` for a file that htslib will open, and for every index that it may have.
void note_indexed(const std::filesystem::path& file);

}  // namespace zoo::variant
