#pragma once

#include "core/oci/repository.h"
#include "core/oci/traffic.h"
#include "core/store/store.h"

namespace zoo::oci {

/// Fetches the files that the store lacks, going on from where an earlier pull ended, and then gives the
/// model its name. They are only ever data: none is unpacked, installed or run.
Traffic pull(Repository& repository, const Store& store, const ModelName& name, bool may_move,
             const fs::path& cache_dir);

}  // namespace zoo::oci
