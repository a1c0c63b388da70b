#pragma once

#include "tools/api/runtime.h"
#include "tools/zoo/arguments.h"
#include "zoo/settings.h"

namespace zoo::cli {

/// A command's own options, checked as settings are.
Settings checked_options(const Arguments& arguments, const std::vector<Setting>& declared,
                         Problems& problems);

/// For a command that takes no settings but the run-time flags: checks those and puts them into force.
Settings start_plain_runtime(const Arguments& arguments, api::Runtime& runtime);

}  // namespace zoo::cli
