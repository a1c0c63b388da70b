#include "core/model/upgrade.h"

#include <algorithm>

namespace zoo {
namespace {

Upgrade upgrade_of(const FamilyEntry& family, const std::string& stored_by) {
  return stored_by == family.plugin_version ? Upgrade() : family.family->upgrade_from(stored_by);
}

Upgrade upgrade_of(const FamilyEntry& family, const Checkpoint& checkpoint) {
  const bool only_lends_encoder = checkpoint.manifest().family != family.spec.name;
  return only_lends_encoder ? Upgrade() : upgrade_of(family, checkpoint.manifest().plugin_version);
}

}  // namespace

void upgrade_settings(const FamilyEntry& family, const Checkpoint& checkpoint, Assignments& stored) {
  const Upgrade upgrade = upgrade_of(family, checkpoint);
  for (Assignment& assignment : stored) {
    if (upgrade.keys.contains(assignment.key)) assignment.key = upgrade.keys.at(assignment.key);
  }
  std::erase_if(stored, [](const Assignment& assignment) { return assignment.key.empty(); });
}

Assets upgraded_assets(const FamilyEntry& family, const Checkpoint& checkpoint) {
  Assets assets = finished_assets(family, checkpoint);
  std::erase_if(assets, [](const auto& asset) { return is_finishing_asset(asset.first); });
  return assets;
}

Assets finished_assets(const FamilyEntry& family, const Checkpoint& checkpoint) {
  Assets assets = checkpoint.assets();
  if (const Upgrade upgrade = upgrade_of(family, checkpoint); upgrade.assets) upgrade.assets(assets);
  return assets;
}

SafetensorsFile upgraded_tensors(const FamilyEntry& family, const Checkpoint& checkpoint,
                                 const std::string& file) {
  if (checkpoint.manifest().family != family.spec.name) return SafetensorsFile(checkpoint.verified(file));
  return upgraded_tensors(family, checkpoint.manifest().plugin_version, checkpoint.verified(file));
}

SafetensorsFile upgraded_tensors(const FamilyEntry& family, const std::string& stored_by, FilePart file) {
  SafetensorsFile tensors(std::move(file));
  const Upgrade upgrade = upgrade_of(family, stored_by);
  if (upgrade.tensors.empty()) return tensors;
  tensors.rename([&](const std::string& name) {
    const std::size_t start = name.find('/') + 1;  // The trainer's state has "KIND/" before a weight's name.
    std::string renamed = name;
    // Of two starts that fit, the longer comes later.
    for (const auto& [before, now] : upgrade.tensors) {
      if (name.compare(start, before.size(), before) == 0) {
        renamed = std::string(name).replace(start, before.size(), now);
      }
    }
    return renamed;
  });
  return tensors;
}

}  // namespace zoo
