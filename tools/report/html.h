#pragma once

#include <string>
#include <string_view>

#include "zoo/task.h"

namespace zoo::report {

/// All text that the report did not write itself goes through here.
std::string escaped(std::string_view text);

std::string element(const char* tag, const View::Cell& cell);

std::string show(const View& view);

}  // namespace zoo::report
