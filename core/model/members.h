#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/recipe/recipe.h"

namespace zoo {

/// One of the models in an ensemble that is stored as one model.
struct MemberSpec {
  std::string name;
  SettingValues values;  ///< See `member_recipe`.
  double weight = 0;
};

/// How the names of a member's tensors start.
std::string member_prefix(std::size_t index);

/// None unless the assets are an ensemble's.
std::vector<MemberSpec> members_in(const Assets& assets);
void add_members(Assets& assets, const std::vector<MemberSpec>& members);
/// Without what only the whole ensemble has.
Assets assets_of_members(Assets assets);

/// A candidate's values with the defaults that shape its network, since those may change in later releases.
SettingValues pin_defaults(const FamilySpec& family, SettingValues values);

/// The run's data, assets, metrics and flags, with the family's defaults and `values` for the rest. Without
/// values it is the run's own recipe.
Recipe member_recipe(const Recipe& run, const SettingValues& values);

/// Whether a run's value of the setting holds for each candidate of its portfolio.
bool is_shared_by_candidates(const Setting& setting);

/// The same settings with other values for some, which are not checked.
Settings with_values(const Settings& settings, const SettingValues& values);

}  // namespace zoo
