#pragma once

namespace zoo::cuda {

/// If Nsight has started this process, it is shown the ranges of `zoo train --profile`, in any command.
void show_ranges_to_nsight();

}  // namespace zoo::cuda
