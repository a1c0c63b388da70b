#include "plugins/nmt/generation.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace zoo::nmt {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Generation::Task, prefix, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Generation, tasks, banned_phrases, opening)

Settings Generation::Task::laid_over(const Settings& settings, bool is_trained_here) const {
  std::vector<Settings::Entry> entries = settings.entries();
  for (auto& [setting, own, origin] : entries) {
    const auto value = values.find(setting.key);
    const bool is_default = own.empty() || own[0] == setting.default_value;
    if (value == values.end() || origin.is_users() || (is_trained_here && !is_default)) continue;
    own.assign(value->second == setting.absent_word ? 0 : 1, value->second);
  }
  return Settings(std::move(entries));
}

std::vector<std::string> Generation::prefixes() const {
  std::vector<std::string> all(tasks.size());
  std::ranges::transform(tasks, all.begin(), &Task::prefix);
  return all;
}

std::string Generation::to_asset() const {
  return nlohmann::json(*this).dump(1) + '\n';
}

Generation Generation::from_asset(std::string_view asset) {
  return nlohmann::json::parse(asset).get<Generation>();
}

}  // namespace zoo::nmt
