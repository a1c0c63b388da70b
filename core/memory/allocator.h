#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "core/base/budget.h"

namespace zoo {

/// Routes libtorch's CPU tensors through an allocator that reuses freed blocks, and throws OutOfMemory
/// rather than let the process grow past its budget.
void install_tensor_allocator();

struct TensorMemory {
  std::size_t live = 0;           ///< In this session's tensors now, batches apart.
  std::size_t peak = 0;           ///< The most of that since `reset_tensor_peak`.
  std::size_t cached = 0;         ///< Freed and kept for reuse.
  std::size_t mapped_blocks = 0;  ///< How often memory came from the system rather than the cache.
};

TensorMemory tensor_memory();
void reset_tensor_peak();

/// Gives the cached blocks back to the system.
void release_tensor_cache();

/// The tensors that live now will stay, as frozen weights do, so the cache keeps no room on their account.
/// What loading them has freed goes back to the system.
void settle_tensor_memory();

/// A bound on the session's TensorMemory::live for as long as this object lives. Resident memory differs a
/// little from run to run; this bound is saved with a run, so a resumed one splits its batches as it would
/// have unbroken.
class TensorAllowance {
 public:
  explicit TensorAllowance(std::size_t bytes);
  TensorAllowance(const TensorAllowance&) = delete;
  TensorAllowance& operator=(const TensorAllowance&) = delete;
  ~TensorAllowance();

  /// What the budget leaves for tensors now, less some room for batches and growth.
  static std::size_t affordable();

 private:
  std::size_t _previous;
};

/// Tensors that this thread makes meanwhile stay outside the allowance, since batches are loaded ahead at
/// times that no two runs share. The budget still holds for them.
class LoadingScope {
 public:
  LoadingScope();
  LoadingScope(const LoadingScope&) = delete;
  LoadingScope& operator=(const LoadingScope&) = delete;
  ~LoadingScope();
};

/// Why an allocation failed.
struct Shortfall {
  std::size_t needed = 0;  ///< The least `--memory` that it needed; 0 if it failed on a GPU.

  /// "2.0 GB", the bound that was met.
  std::string bound() const;
  /// "it needs at least 2.2 GB, and --memory is 2.0 GB"
  std::string explain() const;
};

/// Runs `work`, and tells if it failed for want of memory, even under another exception that a library
/// wrapped around ours.
std::optional<Shortfall> memory_shortfall(const std::function<void()>& work);

}  // namespace zoo
