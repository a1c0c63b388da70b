#pragma once

#include <cstddef>

namespace zoo {

/// Throws unless the process can grow by `bytes` and stay within `--memory`. Tensors are counted without it;
/// call it before or while filling anything else that grows with the user's data.
void require_memory(std::size_t bytes);

}  // namespace zoo
