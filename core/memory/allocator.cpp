#include "core/memory/allocator.h"

#include <c10/core/CPUAllocator.h>
#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "core/base/format.h"
#include "core/device/device.h"
#include "zoo/text.h"

#if C10_ASAN_ENABLED
#include <sanitizer/asan_interface.h>
#endif

namespace zoo {
namespace {

constexpr std::size_t page_bytes = 4096;
constexpr std::size_t huge_page_bytes = std::size_t{2} << 20U;
constexpr std::size_t mapped_from = std::size_t{32} << 10U;  // Smaller blocks come from malloc.
constexpr std::size_t check_every = std::size_t{1} << 20U;   // Of growth in small blocks.
constexpr std::size_t cache_slack = std::size_t{16} << 20U;

thread_local bool is_loading = false;
thread_local std::size_t last_shortfall = 0;
thread_local std::size_t small_growth = 0;

/// The tensors that one session has made. They may outlive it, as a model's weights do.
struct TensorAccount {
  std::atomic<std::size_t> live = 0;
  std::atomic<std::size_t> peak = 0;
  std::atomic<std::size_t> allowance = SIZE_MAX;

  void add(std::size_t bytes) {
    const std::size_t now = live += bytes;
    for (std::size_t seen = peak; seen < now && !peak.compare_exchange_weak(seen, now);) {
    }
  }
};

const std::shared_ptr<TensorAccount>& session_account() {
  struct Owner {
    std::shared_ptr<TensorAccount> account = std::make_shared<TensorAccount>();
  };
  return Session::current().local<Owner>().account;
}

/// Stands before each block's data, since libtorch's raw interface frees by pointer alone.
struct alignas(64) Header {
  std::size_t mapped_bytes;  // 0 for a block from malloc.
  std::size_t bytes;
  std::shared_ptr<TensorAccount> account;  // Null if it is not counted.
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

/// Populated at once: that is faster than a fault per page, and resident memory then tells the truth.
void* map_resident(std::size_t bytes) {
  const bool takes_huge_pages = bytes >= 2 * huge_page_bytes;
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | (takes_huge_pages ? 0 : MAP_POPULATE), -1, 0);
  if (block == MAP_FAILED) throw OutOfMemory(resident_bytes() + bytes);
  if (!takes_huge_pages) return block;
  constexpr int populate = 23;  // MADV_POPULATE_WRITE, which Linux has from 5.14 on.
  madvise(block, bytes, MADV_HUGEPAGE);
  if (madvise(block, bytes, populate) == 0) return block;
  for (std::size_t at = 0; at < bytes; at += page_bytes) static_cast<volatile char*>(block)[at] = 0;
  return block;
}

/// All sessions share it. Only mapped blocks take its lock.
class BlockPool {
 public:
  void* allocate(std::size_t bytes) {
    try {
      const std::shared_ptr<TensorAccount>& account = session_account();
      if (bytes > memory_budget()) throw OutOfMemory(bytes + resident_bytes());
      if (const std::size_t wanted = account->live + bytes; !is_loading && wanted > account->allowance) {
        throw OutOfMemory(memory_budget() + (wanted - account->allowance));
      }
      Header* header = bytes < mapped_from ? small_block(bytes) : large_block(size_class(bytes) + page_bytes);
      if (header->mapped_bytes > 0) mark_usable(header, bytes);
      header->bytes = bytes;
      if (!is_loading) (header->account = account)->add(bytes);
      return header + 1;
    } catch (const OutOfMemory& error) {
      last_shortfall = error.needed();
      throw;
    }
  }

  void release(void* data) {
    Header* header = static_cast<Header*>(data) - 1;
    if (const auto account = std::move(header->account)) account->live -= header->bytes;
    if (header->mapped_bytes == 0) {
      small_growth -= std::min(small_growth, header->bytes);
      std::free(header);  // NOLINT(*-no-malloc)
      return;
    }
    const std::scoped_lock lock(mutex);
    mark_usable(header, 0);
    header->freed_at = ++_clock;
    mapped_in_use -= header->mapped_bytes;
    _settled = std::min(_settled, mapped_in_use);
    cached += header->mapped_bytes;
    _cache.emplace(header->mapped_bytes, header);
  }

  /// Unmaps the longest-unused blocks.
  void shrink_cache_to(std::size_t bytes) {
    while (cached > bytes) {
      const auto oldest =
          std::ranges::min_element(_cache, {}, [](const auto& item) { return item.second->freed_at; });
      cached -= oldest->first;
      mark_usable(oldest->second, oldest->first - sizeof(Header));
      munmap(oldest->second, oldest->first);
      _cache.erase(oldest);
    }
  }

  void settle() {
    shrink_cache_to(0);
    _settled = _most_in_use = mapped_in_use;
  }

  std::recursive_mutex mutex;  // require_memory may call back to empty the cache.
  std::size_t cached = 0;
  std::size_t mapped_blocks = 0;
  std::size_t mapped_in_use = 0;

 private:
  void make_room(std::size_t bytes) {
    const std::size_t needed = resident_bytes() + bytes + memory_margin();
    if (needed <= memory_budget()) return;
    const std::scoped_lock lock(mutex);
    shrink_cache_to(cached - std::min(cached, needed - memory_budget()));
    require_memory(bytes);
  }

  Header* small_block(std::size_t bytes) {
    small_growth += bytes;
    if (small_growth > check_every) make_room(std::exchange(small_growth, 0));
    void* block = nullptr;
    if (posix_memalign(&block, alignof(Header), sizeof(Header) + bytes) != 0) {
      throw OutOfMemory(memory_budget());
    }
    return new (block) Header{};
  }

  Header* large_block(std::size_t bytes) {
    const std::scoped_lock lock(mutex);
    Header* header = nullptr;
    // The newest of the best-fitting blocks is the likeliest to be in the CPU's cache.
    if (auto fit = _cache.lower_bound(bytes); fit != _cache.end() && fit->first <= bytes + (bytes / 4)) {
      fit = std::prev(_cache.upper_bound(fit->first));
      header = fit->second;
      cached -= fit->first;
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
    // Beside frozen weights few blocks are in use at once, so mapping some again costs little.
    const std::size_t spare = _settled > 0 ? (working_set - _settled) / 8 : (working_set / 2) + cache_slack;
    shrink_cache_to(working_set + spare - (mapped_in_use + bytes));
    make_room(bytes);
    void* block = map_resident(bytes);
    ++mapped_blocks;
    return new (block) Header{.mapped_bytes = bytes};
  }

  std::multimap<std::size_t, Header*> _cache;
  std::size_t _most_in_use = 0;
  std::size_t _settled = 0;  // The part of it that never changes hands.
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
  return {session_account()->live, session_account()->peak, pool().cached, pool().mapped_blocks};
}

void reset_tensor_peak() {
  session_account()->peak = session_account()->live.load();
}

void release_tensor_cache() {
  const std::scoped_lock lock(pool().mutex);
  pool().shrink_cache_to(0);
}

void settle_tensor_memory() {
  const std::scoped_lock lock(pool().mutex);
  pool().settle();
  malloc_trim(0);
}

TensorAllowance::TensorAllowance(std::size_t bytes) : _previous(session_account()->allowance) {
  session_account()->allowance = std::min(bytes, _previous);
}

TensorAllowance::~TensorAllowance() {
  session_account()->allowance = _previous;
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
