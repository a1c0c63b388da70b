#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace zoo::tabular {

/// What a model looks at in one column.
struct ColumnUse {
  std::string name;
  double importance = 0;    ///< Over all rows: its share of 1, or its mean absolute contribution.
  std::vector<float> rows;  ///< The first rows' masks, or contributions.
};

/// A PNG with a line for each of the first columns: its name, a bar for its importance, and its rows in
/// shades. Contributions have a colour for each sign.
void draw_importances(const std::vector<ColumnUse>& columns, bool are_contributions,
                      const std::filesystem::path& file);

}  // namespace zoo::tabular
