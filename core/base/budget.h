#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <new>
#include <optional>
#include <stdexcept>

#include "zoo/memory.h"

namespace zoo {

/// Thrown in place of growing past `--memory`, since the kernel's kill could not be caught.
class OutOfMemory : public std::bad_alloc {
 public:
  /// `needed` is the least budget under which the failed request would have succeeded.
  explicit OutOfMemory(std::size_t needed);

  const char* what() const noexcept override { return _message.what(); }
  std::size_t needed() const { return _needed; }

 private:
  std::size_t _needed;
  std::runtime_error _message;  // A string that can be copied without throwing.
};

inline constexpr std::size_t no_memory_budget = SIZE_MAX / 2;

/// The bound on this process's peak resident memory.
std::size_t memory_budget();
void set_memory_budget(std::size_t bytes);

/// The part of the budget that is never handed out: room for what grows unseen between two checks, such as
/// library code being paged in and MKL's buffers.
std::size_t memory_margin();

/// `require_memory` calls this to free a cache before it gives up.
void set_memory_reclaimer(void (*reclaim)());

/// How much the process may still grow.
std::size_t spare_memory();

std::size_t resident_bytes();
std::size_t peak_resident_bytes();

/// What this process may use: the free RAM or what its control groups leave, whichever is less.
/// `root` is where /proc and /sys are found.
std::size_t available_memory(const std::filesystem::path& root = "/");

}  // namespace zoo
