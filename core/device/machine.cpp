#include "core/device/machine.h"

#include <algorithm>
#include <fstream>

#include "zoo/text.h"

namespace zoo {
namespace {

std::string cpu_info(std::string_view field) {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(field)) return std::string(trim(std::string_view(line).substr(line.find(':') + 1)));
  }
  return "";
}

}  // namespace

std::string cpu_name() {
  const std::string name = cpu_info("model name");
  return name.empty() ? "unnamed processor" : name;
}

std::vector<std::string> cpu_features() {
  const std::vector<std::string> flags = split(cpu_info("flags") + cpu_info("Features"), ' ');
  std::vector<std::string> features{"sse4_2",      "avx2",     "fma",   "avx512f", "avx512_vnni",
                                    "avx512_bf16", "amx_tile", "asimd", "sve"};
  std::erase_if(features,
                [&](const std::string& feature) { return std::ranges::count(flags, feature) == 0; });
  return features;
}

}  // namespace zoo
