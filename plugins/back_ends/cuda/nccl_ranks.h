#pragma once

#include <memory>

#include "core/device/ranks.h"

namespace zoo::cuda {

/// Reduces the tensors of GPU `index` with NCCL, and leaves all else to `hosts`.
std::unique_ptr<Collective> connect_gpus(const Collective& hosts, int index);

}  // namespace zoo::cuda
