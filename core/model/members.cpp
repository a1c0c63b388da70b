#include "core/model/members.h"

#include <algorithm>
#include <array>

#include "core/base/json.h"
#include "core/model/upgrade.h"
#include "core/recipe/defaults.h"
#include "core/settings/builder.h"
#include "core/settings/value.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr const char* members_file = "members.json";
constexpr std::size_t max_members = 10'000;

constexpr auto shared_trainer_keys = std::to_array<std::string_view>(
    {"seed", "trainer.folds", "trainer.refit", "trainer.max_time", "trainer.max_steps", "trainer.metrics",
     "trainer.monitor", "trainer.valid_examples", "trainer.loss", "trainer.quantile", "trainer.tweedie_power",
     "trainer.save_every"});

}  // namespace

std::string member_prefix(std::size_t index) {
  return cat("members.", index, '.');
}

std::vector<MemberSpec> members_in(const Assets& assets) {
  std::vector<MemberSpec> members;
  const auto found = assets.find(members_file);
  if (found == assets.end()) return members;
  for (const Json& member : Json::parse(found->second)) {
    members.push_back({member.at("name"), member.at("values"), member.at("weight")});
  }
  if (members.size() > max_members) {
    throw InputError(cat(members_file, " lists over ", with_commas(max_members), " members."));
  }
  return members;
}

void add_members(Assets& assets, const std::vector<MemberSpec>& members) {
  Json list = Json::array();
  for (const auto& [name, values, weight] : members) {
    list.push_back({{"name", name}, {"weight", weight}, {"values", values}});
  }
  assets[members_file] = to_text(list, 1);
}

Assets assets_of_members(Assets assets) {
  std::erase_if(assets, [](const auto& asset) {
    return asset.first == members_file || is_finishing_asset(asset.first);
  });
  return assets;
}

bool is_shared_by_candidates(const Setting& setting) {
  const bool shapes_model =
      setting.scope == Scope::Architecture || setting.scope == Scope::Run || setting.scope == Scope::Training;
  return !shapes_model || setting.role != Setting::Role::Other ||
         std::ranges::count(shared_trainer_keys, setting.key) > 0;
}

SettingValues pin_defaults(const FamilySpec& family, SettingValues values) {
  const Settings settings = resolve_preset(family, {.values = values});
  for (const Settings::Entry& entry : settings.entries()) {
    const Setting& setting = entry.setting;
    if (setting.scope == Scope::Architecture && !is_shared_by_candidates(setting) &&
        is_in_force(settings, setting)) {
      values.try_emplace(setting.key, spell(entry));
    }
  }
  return values;
}

Recipe member_recipe(const Recipe& run, const SettingValues& values) {
  if (values.empty()) return run;
  const Settings own = resolve_preset(run.family->spec, {.name = members_file, .values = values});
  std::vector<Settings::Entry> entries = run.settings.entries();
  for (Settings::Entry& entry : entries) {
    const std::string& key = entry.setting.key;
    if (own.declares(key) && (values.contains(key) || !is_shared_by_candidates(entry.setting))) {
      entry = own.entry(key);
    }
  }
  return {run.name, run.family, run.extensions, Settings(std::move(entries))};
}

Settings with_values(const Settings& settings, const SettingValues& values) {
  std::vector<Settings::Entry> entries = settings.entries();
  for (Settings::Entry& entry : entries) {
    const auto given = values.find(entry.setting.key);
    if (given == values.end()) continue;
    entry.values.assign(given->second == entry.setting.absent_word ? 0 : 1, given->second);
    entry.origin = {};
  }
  return Settings(std::move(entries));
}

}  // namespace zoo
