#pragma once

#include <optional>
#include <vector>

#include "core/checkpoint/checkpoint.h"
#include "core/recipe/defaults.h"
#include "core/recipe/recipe.h"
#include "core/settings/assignments.h"
#include "zoo/route.h"

namespace zoo {

/// The sources of a training run's settings, weakest first.
struct TrainingSources {
  std::vector<Assignments> presets;
  const Checkpoint* resumed = nullptr;  ///< Its settings take the presets' place.
  std::vector<Assignments> users;       ///< Files, then flags.
};

/// Fills `recipe.settings` for `zoo train`, and adds every mistake in them or in their paths to `problems`.
/// Returns what a resumed run's settings change, as "key: old -> new".
std::vector<std::string> resolve_training(Recipe& recipe, const TrainingSources& sources, Problems& problems);

/// The recipe of the run that comes before this one.
Recipe resolve_first_stage(const Recipe& recipe, const FirstStage& stage);

enum class Use : std::uint8_t { Inspect, Evaluate, Predict, Serve, Export, Score };

/// Fills `recipe.settings` from a saved model and the command's files and flags.
void resolve_inference(Recipe& recipe, const Checkpoint& model, Use use,
                       const std::vector<Assignments>& users, Problems& problems);

/// Fills `recipe.settings` from a preset and the command's files and flags: to export examples, or to score
/// another tool's predictions.
void resolve_untrained(Recipe& recipe, const Preset& preset, Use use, const std::vector<Assignments>& users,
                       Problems& problems);

/// Whether a call may bring it: a setting of prediction, or of how the call's own table is written.
bool may_differ_by_call(const FamilySpec& family, const Setting& setting);

/// A model's settings under those of one call.
Settings resolve_call(const Recipe& model, const Fields& given);

}  // namespace zoo
