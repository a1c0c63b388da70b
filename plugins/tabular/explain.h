#pragma once

#include "plugins/tabular/predictor.h"

namespace zoo::tabular {

/// Reports each column's importance over all the rows. The details are each row's masks or Shapley values.
/// `importances` may be empty.
void explain_table(const InputFile& file, const RowEncoding& encoding, const RowFunction& estimate,
                   const RowFunction& importances, const Explanation& explanation);

}  // namespace zoo::tabular
