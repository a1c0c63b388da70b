#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/report/axis.h"
#include "zoo/task.h"

namespace zoo::report {

/// As many as can be told apart.
inline constexpr std::size_t colours = 10;

/// A plot, and how to draw it.
struct Chart {
  Plot plot;
  Range x;  ///< What the axes show at the least.
  Range y;
  std::optional<Plot::Series> guide;  ///< A dashed line to compare with.
  std::vector<std::string> remarks;   ///< For the legend, behind each series' name.
  bool has_log_x = false;
  bool marks_points = false;  ///< Those of its lines.
};

/// A figure with SVG, in which the Nth series has the class "runN". Points over named categories get a row
/// for each. Series may be empty, and points that are not finite are left out.
std::string draw_chart(const Chart& chart);

}  // namespace zoo::report
