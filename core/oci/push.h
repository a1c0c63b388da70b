#pragma once

#include "core/oci/repository.h"
#include "core/oci/traffic.h"
#include "core/store/parcel.h"

namespace zoo::oci {

/// Sends the files that the registry lacks, and only then the manifest, so that the tag never names half a
/// model.
Traffic push(const Parcel& parcel, Repository& repository, bool may_move, const fs::path& cache_dir);

}  // namespace zoo::oci
