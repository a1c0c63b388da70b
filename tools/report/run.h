#pragma once

#include "core/base/json.h"
#include "core/io/files.h"
#include "tools/api/runtime.h"
#include "zoo/task.h"

namespace zoo::report {

struct Point {
  double step;
  double value;
};

/// What a page tells of one run.
struct Run {
  struct Value {
    std::string own;
    std::string usual;  ///< The preset's.
  };

  std::string name;
  std::string model;
  Json summary;  ///< An empty object if the run has not ended.
  std::vector<std::pair<std::string, std::vector<Point>>> curves;
  std::map<std::string, Value> settings;
  std::vector<View> views;
  std::string why_no_views;
};

/// All but the views.
Run read_run(const fs::path& folder, const api::Runtime& runtime);

}  // namespace zoo::report
