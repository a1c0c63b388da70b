#include "core/memory/allocator.h"

#include <c10/core/CPUAllocator.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "core/base/format.h"
#include "core/runtime/device.h"
#include "zoo/text.h"

#if C10_ASAN_ENABLED
#include <sanitizer/asan_interface.h>
#endif

namespace zoo {
namespace {

constexpr std::size_t page_bytes = 4096;
constexpr std::size_t mapped_from = std::size_t{32} << 10U;  // Smaller blocks come from malloc.
constexpr std::size_t check_every = std::size_t{1} << 20U;   // Of growth in small blocks.
constexpr std::size_t cache_slack = std::size_t{16} << 20U;

thread_local bool is_loading = false;
thread_local std::size_t last_shortfall = 0;

/// Stands before each block's data, since libtorch's raw interface frees by pointer alone.
struct alignas(64) Header {
  std::size_t mapped_bytes;  // 0 for a block from malloc.
  std::size_t bytes;
  bool is_counted;
  std::uint64_t freed_at;
};

/// Rounds up to one of eight sizes per doubling, so that batches of varying length can share blocks.
std::size_t size_class(std::size_t bytes) {
  const std::size_t step = std::max(std::bit_floor(bytes) / 8, page_bytes);
  return (bytes + step - 1) / step * step;
}

/// Tells ASan how much of a mapped block is a tensor's, which it cannot see by itself.
void mark_usable([[maybe_unused]] Header* header, [[maybe_unused]] std::size_t bytes) {
#if C10_ASAN_ENABLED
  __asan_poison_memory_region(header + 1, header->mapped_bytes - sizeof(Header));
  __asan_unpoison_memory_region(header + 1, bytes);
#endif
}

class BlockPool {
 public:
  void* allocate(std::size_t bytes) {
    const std::scoped_lock lock(mutex);
    try {
      if (bytes > memory_budget()) throw OutOfMemory(bytes + resident_bytes());
      if (!is_loading && counters.live + bytes > allowance) {
        throw OutOfMemory(memory_budget() + (counters.live + bytes - allowance));
      }
      Header* header = bytes < mapped_from ? small_block(bytes) : large_block(size_class(bytes) + page_bytes);
      if (header->mapped_bytes > 0) mark_usable(header, bytes);
      header->bytes = bytes;
      header->is_counted = !is_loading;
      if (header->is_counted) counters.peak = std::max(counters.peak, counters.live += bytes);
      return header + 1;
    } catch (const OutOfMemory& error) {
      last_shortfall = error.needed();
      throw;
    }
  }

  void release(void* data) {
    Header* header = static_cast<Header*>(data) - 1;
    const std::scoped_lock lock(mutex);
    if (header->is_counted) counters.live -= header->bytes;
    if (header->mapped_bytes == 0) {
      _small_growth -= std::min(_small_growth, header->bytes);
      std::free(header);  // NOLINT(*-no-malloc)
      return;
    }
    mark_usable(header, 0);
    header->freed_at = ++_clock;
    mapped_in_use -= header->mapped_bytes;
    counters.cached += header->mapped_bytes;
    _cache.emplace(header->mapped_bytes, header);
  }

  /// Unmaps the longest-unused blocks.
  void shrink_cache_to(std::size_t bytes) {
    while (counters.cached > bytes) {
      const auto oldest =
          std::ranges::min_element(_cache, {}, [](const auto& item) { return item.second->freed_at; });
      counters.cached -= oldest->first;
      mark_usable(oldest->second, oldest->first - sizeof(Header));
      munmap(oldest->second, oldest->first);
      _cache.erase(oldest);
    }
  }

  std::recursive_mutex mutex;  // require_memory may call back to empty the cache.
  TensorMemory counters;
  std::size_t allowance = SIZE_MAX;
  std::size_t mapped_in_use = 0;

 private:
  void make_room(std::size_t bytes) {
    const std::size_t needed = resident_bytes() + bytes + memory_margin();
    if (needed <= memory_budget()) return;
    shrink_cache_to(counters.cached - std::min(counters.cached, needed - memory_budget()));
    require_memory(bytes);
  }

  Header* small_block(std::size_t bytes) {
    _small_growth += bytes;
    if (_small_growth > check_every) make_room(std::exchange(_small_growth, 0));
    void* block = nullptr;
    if (posix_memalign(&block, alignof(Header), sizeof(Header) + bytes) != 0) {
      throw OutOfMemory(memory_budget());
    }
    return new (block) Header{};
  }

  Header* large_block(std::size_t bytes) {
    Header* header = nullptr;
    // The newest of the best-fitting blocks is the likeliest to be in the CPU's cache.
    if (auto fit = _cache.lower_bound(bytes); fit != _cache.end() && fit->first <= bytes + (bytes / 4)) {
      fit = std::prev(_cache.upper_bound(fit->first));
      header = fit->second;
      counters.cached -= fit->first;
      _cache.erase(fit);
    } else {
      header = map_block(bytes);
    }
    mapped_in_use += header->mapped_bytes;
    _most_in_use = std::max(_most_in_use, mapped_in_use);
    return header;
  }

  Header* map_block(std::size_t bytes) {
    // Bounding the cache by the working set keeps memory flat when shapes keep changing.
    const std::size_t working_set = std::max(_most_in_use, mapped_in_use + bytes);
    shrink_cache_to(working_set + (working_set / 2) + cache_slack - (mapped_in_use + bytes));
    make_room(bytes);
    // Populated at once: that is faster than a fault per page, and resident memory then tells the truth.
    void* block =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (block == MAP_FAILED) throw OutOfMemory(resident_bytes() + bytes);
    ++counters.mapped_blocks;
    return new (block) Header{.mapped_bytes = bytes};
  }

  std::multimap<std::size_t, Header*> _cache;
  std::size_t _most_in_use = 0;
  std::size_t _small_growth = 0;
  std::uint64_t _clock = 0;
};

BlockPool& pool() {
  static auto* const instance = new BlockPool;  // Never destroyed: tensors outlive static objects.
  return *instance;
}

class TensorAllocator : public c10::Allocator {
 public:
  c10::DataPtr allocate(std::size_t bytes) override {
    void* data = bytes == 0 ? nullptr : pool().allocate(bytes);
    return {data, data, &release, c10::Device(c10::kCPU)};
  }

  c10::DeleterFnPtr raw_deleter() const override { return &release; }

  void copy_data(void* destination, const void* source, std::size_t bytes) const override {
    default_copy_data(destination, source, bytes);
  }

 private:
  static void release(void* data) {
    if (data != nullptr) pool().release(data);
  }
};

}  // namespace

void install_tensor_allocator() {
  static auto* const allocator = new TensorAllocator;
  c10::SetCPUAllocator(allocator, 1);
  set_memory_reclaimer(release_tensor_cache);
}

TensorMemory tensor_memory() {
  const std::scoped_lock lock(pool().mutex);
  return pool().counters;
}

void reset_tensor_peak() {
  const std::scoped_lock lock(pool().mutex);
  pool().counters.peak = pool().counters.live;
}

void release_tensor_cache() {
  const std::scoped_lock lock(pool().mutex);
  pool().shrink_cache_to(0);
}

TensorAllowance::TensorAllowance(std::size_t bytes) {
  const std::scoped_lock lock(pool().mutex);
  _previous = std::exchange(pool().allowance, std::min(bytes, pool().allowance));
}

TensorAllowance::~TensorAllowance() {
  const std::scoped_lock lock(pool().mutex);
  pool().allowance = _previous;
}

std::size_t TensorAllowance::affordable() {
  const TensorMemory tensors = tensor_memory();
  const std::size_t resident = resident_bytes();
  const std::size_t taken = resident - std::min(resident, tensors.cached) + memory_margin();
  const std::size_t room = (memory_budget() - std::min(memory_budget(), taken)) / 4 * 3;
  // Coarse steps, so that runs whose resident memory differs a little agree, except at a step's edge.
  const std::size_t step = std::max<std::size_t>(std::bit_floor(room) / 4, 1);
  return tensors.live + (room / step * step);
}

LoadingScope::LoadingScope() {
  is_loading = true;
}

LoadingScope::~LoadingScope() {
  is_loading = false;
}

std::string Shortfall::bound() const {
  if (needed > 0) return format_bytes(static_cast<double>(memory_budget()));
  return format_bytes(static_cast<double>(device().memory().value_or(DeviceMemory()).limit)) +
         " of the device's memory";
}

std::string Shortfall::explain() const {
  if (needed == 0) {
    return cat("it needs more than ", bound(), " (--device-memory), or than other programs leave of that");
  }
  return cat("it needs at least ", format_bytes(static_cast<double>(needed)), ", and --memory is ", bound());
}

std::optional<Shortfall> memory_shortfall(const std::function<void()>& work) {
  last_shortfall = 0;
  try {
    work();
    return std::nullopt;
  } catch (const OutOfMemory& error) {
    return Shortfall{error.needed()};
  } catch (const c10::OutOfMemoryError&) {
    return Shortfall();
  } catch (const std::exception&) {
    if (last_shortfall == 0) throw;
    return Shortfall{last_shortfall};
  }
}

}  // namespace zoo
