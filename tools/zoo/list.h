#pragma once

#include "registry/listing.h"
#include "tools/zoo/arguments.h"

namespace zoo::cli {

int print_listing(const Arguments& arguments, std::vector<ListedModel> models);

}  // namespace zoo::cli
