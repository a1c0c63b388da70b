#pragma once

#include <string>
#include <vector>

#include "core/settings/builder.h"

namespace zoo {

inline const std::vector<std::string> batch_keys{"trainer.batch_size", "trainer.batch_tokens",
                                                 "trainer.batch_seconds"};
inline const std::vector<std::string> limit_keys{"trainer.max_steps", "trainer.max_epochs",
                                                 "trainer.max_time"};

/// With the defaults of all that a model of the family has, of the run-time flags, and of `flags`.
SettingsBuilder make_builder(const FamilySpec& family, const std::vector<Setting>& flags, Problems& problems);

/// The same for training, with `base` and then `users` laid over them.
SettingsBuilder lay_for_training(const FamilySpec& family, const std::vector<Assignments>& base,
                                 const std::vector<Assignments>& users, Problems& problems);

/// The settings of a preset as it stands.
Settings resolve_preset(const FamilySpec& family, const Preset& preset);

}  // namespace zoo
