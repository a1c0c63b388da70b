#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "zoo/family.h"
#include "zoo/foreign_settings.h"

namespace zoo {

/// The values from one source: a preset, a file, the flags.
using Assignments = std::vector<Assignment>;

Assignments preset_assignments(const SettingValues& values, const std::string& place);

/// Reads YAML or JSON, expanding ${VAR}; "-" is standard input. Sections become dotted keys.
Assignments read_assignments(const std::filesystem::path& file, Origin::Kind kind, Problems& problems);

/// The same for the text of a model's `file`. A model may come from anyone, so no variable is expanded.
Assignments parse_saved_settings(const std::string& text, const std::filesystem::path& file,
                                 Problems& problems);

/// Removes the top-level `name`, which picks the model, and returns it.
std::optional<Assignment> take_model_name(Assignments& layer);

/// YAML that `read_assignments` reads back to the same values, with absolute paths. It holds every value in
/// force but the command's own flags; `with_origins` adds where each came from.
std::string to_yaml(const std::string& model_name, const Settings& settings, bool with_origins);

}  // namespace zoo
