#pragma once

#include "tools/zoo/arguments.h"
#include "zoo/family.h"

namespace zoo::cli {

/// For a command that reads a family's files without a model: its `declared` settings, the family's of
/// Scope::Files, the inputs and the run-time flags. `words` are paths of the first input.
Settings resolve_file_settings(const FamilySpec& family, std::vector<Setting> declared,
                               const std::vector<std::string>& words, const Arguments& arguments,
                               Problems& problems);

}  // namespace zoo::cli
