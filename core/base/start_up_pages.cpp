#include "core/base/start_up_pages.h"

#include <sys/mman.h>

#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>

namespace zoo {

void release_start_up_pages() {
  std::ifstream mappings("/proc/self/smaps");
  std::string heading;
  for (std::string line; std::getline(mappings, line);) {
    if (line.find('-') < line.find(' ')) heading = line;
    // A page that was written to, by the loader or by a debugger, would not come back.
    if (!line.starts_with("Anonymous:") || !line.ends_with(" 0 kB")) continue;
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    char dash = 0;
    std::string access;
    std::istringstream(heading) >> std::hex >> begin >> dash >> end >> access;
    if (access.starts_with("r-") && heading.find(".so") != std::string::npos) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      madvise(reinterpret_cast<void*>(begin), end - begin, MADV_DONTNEED);
    }
  }
}

}  // namespace zoo
