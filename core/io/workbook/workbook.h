#pragma once

#include <string>
#include <vector>

#include "core/io/workbook/number_format.h"
#include "zoo/inputs.h"

namespace zoo {

/// What an .xlsx file says of all its sheets.
struct Workbook {
  struct Sheet {
    std::string name;
    std::string part;
    bool is_hidden = false;
  };

  /// Any other zip file is refused by its kind.
  explicit Workbook(InputFile source);

  InputFile file;
  std::vector<Sheet> sheets;          ///< Without those that are only a chart.
  std::string strings_part;           ///< Empty if it has none.
  std::vector<NumberFormat> formats;  ///< By a cell's style.
  bool counts_from_1904 = false;
  bool asks_to_recalculate = false;  ///< Its writer computes no formulas.
};

}  // namespace zoo
