#pragma once

#include <functional>
#include <string>

#include "core/recipe/recipe.h"
#include "core/settings/assignments.h"

namespace zoo {

struct CheckResult {
  std::string name;
  bool passed = false;
  std::string detail;
};

/// The layer that trains on a family's demo data.
Assignments demo_assignments(const Demo& demo);

/// Tries a preset, at its reduced size and on its family's demo data, against the promises that the host
/// makes for every model. `recipe` has only the run-time `flags` for settings. Reports each check as it ends.
void check_conformance(const Recipe& recipe, const Preset& preset, const Assignments& flags,
                       const std::function<void(const CheckResult&)>& report);

/// Multiplies matrices in parallel and differentiates the product. Returns GFLOP/s; throws on a wrong result.
double run_self_test();

}  // namespace zoo
