#pragma once

#include <span>
#include <vector>

#include "plugins/tabular/insight/sources.h"

namespace zoo::tabular {

/// The features [rows, features] of made-up rows, in which each column on its own is spread as in training.
/// One without a Distribution has its median, or is empty if it holds no numbers.
std::vector<float> draw_background(const Schema& schema, std::span<const SourceColumn> sources,
                                   const RowEncoder& encoder, std::size_t rows);

}  // namespace zoo::tabular
