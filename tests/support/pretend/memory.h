#pragma once

#include <ATen/core/Tensor.h>

#include <atomic>
#include <memory>
#include <vector>

namespace zoo::testing {

inline const at::Device pretend(at::kPrivateUse1, 0);

using Block = std::vector<std::byte>;

/// Memory that is new, or freed, holds this: NaN in every format.
inline constexpr std::byte poison{0xFF};

struct PretendMemory : c10::Allocator {
  static PretendMemory& get();

  c10::DataPtr allocate(std::size_t bytes) override;
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

  /// Whoever holds them can still read them once they are freed, as a graph would.
  static std::vector<std::shared_ptr<Block>> live_blocks();

  std::atomic<std::size_t> live = 0;
  std::atomic<std::size_t> peak = 0;
  std::atomic<std::size_t> limit = 0;
};

/// The same memory as a CPU tensor, which does not own it.
at::Tensor as_cpu(const at::Tensor& tensor);

}  // namespace zoo::testing
