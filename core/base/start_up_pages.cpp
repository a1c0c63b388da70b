#include "core/base/start_up_pages.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <span>

namespace zoo {

void release_start_up_pages() {
  const auto release = [](dl_phdr_info* library, std::size_t, void*) {
    constexpr std::size_t worth_it = std::size_t{8} << 20U;
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0 || segment.p_filesz < worth_it) continue;
      const std::size_t page = sysconf(_SC_PAGESIZE);
      const std::uintptr_t begin = library->dlpi_addr + segment.p_vaddr;
      const std::uintptr_t first = (begin + page - 1) / page * page;
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      madvise(reinterpret_cast<void*>(first), (begin + segment.p_filesz - first) / page * page,
              MADV_DONTNEED);
    }
    return 0;
  };
  dl_iterate_phdr(release, nullptr);
}

}  // namespace zoo
