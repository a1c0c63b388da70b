#pragma once

#include "registry/listing.h"
#include "tools/zoo/arguments.h"

namespace zoo::cli {

/// What `--state` takes.
inline const std::vector<std::string> listed_states{"ready", "download", "recipe", "unusable", "stored"};

int print_listing(const Arguments& arguments, const Listing& listing);

}  // namespace zoo::cli
