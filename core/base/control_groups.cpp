#include "core/base/control_groups.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <fstream>

#include "zoo/text.h"

namespace zoo {
namespace {

struct ControlGroup {
  std::filesystem::path folder;
  bool is_version_1;
};

/// The process's own and all above them. In a container, some of the folders are not there.
std::vector<ControlGroup> groups_of(const std::string& controller, const std::filesystem::path& root) {
  std::vector<ControlGroup> groups;
  std::ifstream listing(root / "proc/self/cgroup");
  for (std::string line; std::getline(listing, line);) {
    const std::vector<std::string> fields = split(line, ':');  // id:controllers:path
    if (fields.size() < 3) continue;
    const bool is_version_1 = !fields[1].empty();
    if (is_version_1 && std::ranges::count(split(fields[1], ','), controller) == 0) continue;
    const std::filesystem::path mount = root / "sys/fs/cgroup" / (is_version_1 ? controller : "");
    for (std::filesystem::path group = join(std::vector(fields.begin() + 2, fields.end()), ":");;
         group = group.parent_path()) {
      groups.push_back({mount / group.relative_path(), is_version_1});
      if (!group.has_relative_path()) break;
    }
  }
  return groups;
}

}  // namespace

std::optional<std::size_t> read_figure(const std::filesystem::path& path, std::string_view label) {
  std::ifstream file(path);
  for (std::string word; !label.empty() && file >> word && word != label;) {
  }
  std::size_t figure = 0;
  return file >> figure ? std::optional(figure) : std::nullopt;
}

std::size_t memory_left_by_groups(const std::filesystem::path& root) {
  std::size_t room = SIZE_MAX;
  for (const auto& [folder, is_version_1] : groups_of("memory", root)) {
    const auto limit = read_figure(folder / (is_version_1 ? "memory.limit_in_bytes" : "memory.max"));
    if (!limit) continue;
    const std::size_t used =
        read_figure(folder / "memory.stat", is_version_1 ? "total_rss" : "anon").value_or(0);
    room = std::min(room, *limit - std::min(*limit, used));
  }
  return room;
}

int cpus_allowed_by_groups(const std::filesystem::path& root) {
  double cpus = INT_MAX;
  for (const auto& [folder, is_version_1] : groups_of("cpu", root)) {
    // Without a limit, the quota is -1 or "max".
    double quota = 0;
    double period = 0;
    if (is_version_1) {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    } else {
      std::ifstream(folder / "cpu.max") >> quota >> period;
    }
    if (quota > 0 && period > 0) cpus = std::min(cpus, std::ceil(quota / period));
  }
  return static_cast<int>(cpus);
}

}  // namespace zoo
