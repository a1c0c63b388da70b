#pragma once

#include "models/ops/kernels/int8.h"

namespace zoo::ops {

/// All that this processor can run, the fastest first. The last is plain C++.
std::vector<kernels::Int8Kernel> int8_kernels();

/// The first of `candidates` that gives the bits of the last on a trial. The log names those that do not.
kernels::Int8Kernel first_sound_kernel(const std::vector<kernels::Int8Kernel>& candidates);

/// That of `int8_kernels`, tried once.
const kernels::Int8Kernel& best_int8_kernel();

}  // namespace zoo::ops
