#include "core/base/budget.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

#include "core/base/control_groups.h"
#include "core/base/format.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr std::size_t megabyte = std::size_t{1} << 20U;

std::atomic<std::size_t> budget_bytes{no_memory_budget};
std::atomic<void (*)()> reclaimer{nullptr};

}  // namespace

OutOfMemory::OutOfMemory(std::size_t needed)
    : _needed(needed + ((needed - std::min(needed, memory_budget())) / 16) +
              megabyte),  // The margin grows too.
      _message(cat("out of memory: this needs at least ", format_bytes(static_cast<double>(_needed)),
                   ", and --memory is ", format_bytes(static_cast<double>(memory_budget())), '.')) {}

std::size_t memory_budget() {
  return budget_bytes;
}

void set_memory_budget(std::size_t bytes) {
  budget_bytes = bytes;
}

std::size_t spare_memory() {
  return memory_budget() - std::min(memory_budget(), resident_bytes() + memory_margin());
}

std::size_t memory_margin() {
  return std::min((24 * megabyte) + (memory_budget() / 32), 512 * megabyte);
}

void require_memory(std::size_t bytes) {
  const auto needed = [&] { return resident_bytes() + bytes + memory_margin(); };
  if (needed() <= memory_budget()) return;
  if (auto* reclaim = reclaimer.load()) reclaim();
  malloc_trim(0);
  if (const std::size_t total = needed(); total > memory_budget()) throw OutOfMemory(total);
}

void set_memory_reclaimer(void (*reclaim)()) {
  reclaimer = reclaim;
}

std::size_t resident_bytes() {
  // No streams here: the tensor allocator calls this.
  const int statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (statm < 0) return 0;
  std::array<char, 128> text{};
  const ssize_t length = read(statm, text.data(), text.size() - 1);
  close(statm);
  const std::size_t second_field = std::string_view(text.data(), std::max<ssize_t>(length, 0)).find(' ') + 1;
  return std::strtoull(&text[second_field], nullptr, 10) * sysconf(_SC_PAGESIZE);
}

std::size_t peak_resident_bytes() {
  return read_figure("/proc/self/status", "VmHWM:").value_or(0) * 1024;
}

std::size_t available_memory(const std::filesystem::path& root) {
  const auto free_kilobytes = read_figure(root / "proc/meminfo", "MemAvailable:");
  const std::size_t room =
      std::min(free_kilobytes ? *free_kilobytes * 1024 : SIZE_MAX / 2, memory_left_by_groups(root));
  // What this process already holds was counted as used.
  return room + (read_figure(root / "proc/self/status", "RssAnon:").value_or(0) * 1024);
}

}  // namespace zoo
