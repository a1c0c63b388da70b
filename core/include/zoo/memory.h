#pragma once

#include <cstddef>
#include <functional>

namespace zoo {

/// Throws unless the process can grow by `bytes` and stay within `--memory`. Tensors are counted without it;
/// call it before or while filling anything else that grows with the user's data.
void require_memory(std::size_t bytes);

/// Runs `work` over [0, size) in pieces of at most `piece`, and in smaller ones if memory runs out. It must
/// then have had no effect.
void run_in_pieces(std::size_t size, std::size_t piece,
                   const std::function<void(std::size_t begin, std::size_t end)>& work);

}  // namespace zoo
