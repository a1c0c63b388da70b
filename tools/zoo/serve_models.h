#pragma once

#include "tools/api/models.h"
#include "tools/zoo/arguments.h"

namespace zoo::cli {

/// The models that the words of `zoo serve` name, each with what requests call it. A setting goes to the
/// models that have it, and `--NAME:KEY` to that one alone.
std::vector<std::pair<std::string, SavedModel>> find_served_models(const Arguments& arguments,
                                                                   const api::Runtime& runtime);

}  // namespace zoo::cli
