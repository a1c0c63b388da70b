#pragma once

#include "core/base/json.h"
#include "core/io/files.h"
#include "tools/api/runtime.h"
#include "tools/report/chart.h"

namespace zoo::report {

/// A part of the page. One with only a title is not shown.
struct Section {
  std::string title;
  std::string note;
  std::vector<Chart> charts;
  std::vector<View> views;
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
  std::vector<Plot::Series> curves;
  std::map<std::string, Value> settings;
  bool has_folds = false;  ///< Its model may then have been trained on every row of data.train.
  std::vector<Section> sections;
};

/// A run's summary.json, or an empty object if it has none that can be read.
Json read_summary(const fs::path& folder);

/// All but the sections, which need its data.
Run read_run(const fs::path& folder, const api::Runtime& runtime);

}  // namespace zoo::report
