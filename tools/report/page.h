#pragma once

#include "tools/report/run.h"

namespace zoo::report {

inline constexpr std::size_t most_runs = colours;

/// HTML without scripts, that needs no other file.
std::string write_page(const std::vector<Section>& searches, const std::vector<Run>& runs);

}  // namespace zoo::report
