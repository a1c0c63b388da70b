#include "core/base/clock.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <string>

#include "zoo/text.h"

namespace zoo {

double process_age() {
  std::ifstream file("/proc/self/stat");
  std::string stat;
  std::getline(file, stat);
  // The fields after the command's name start with the third; the start time is the 22nd.
  const std::vector<std::string> fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  timespec now{};
  if (fields.size() <= 20 || clock_gettime(CLOCK_BOOTTIME, &now) != 0) return 0;
  const double started = std::stod(fields[20]) / static_cast<double>(sysconf(_SC_CLK_TCK));
  // Some containers fake the uptime, hence the bounds.
  return std::clamp(static_cast<double>(now.tv_sec) + (1e-9 * static_cast<double>(now.tv_nsec)) - started,
                    0.0, 60.0);
}

}  // namespace zoo
