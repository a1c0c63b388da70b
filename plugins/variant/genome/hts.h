#pragma once

#include <htslib/hts.h>
#include <memory>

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

}  // namespace zoo::variant
