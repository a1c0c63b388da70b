#pragma once

#include <string_view>

#include "plugins/variant/genome/read.h"

namespace zoo::variant {

/// The edits that turn `span` of the reference into `sequence`, with indels as long and as far left as they
/// can be. Many edits close together become one replacement. Both begin alike.
std::vector<Edit> find_differences(std::string_view sequence, Interval span, const Bases& reference);

}  // namespace zoo::variant
