#pragma once

#include "core/memory/splitter.h"
#include "zoo/predictor.h"

namespace zoo {

/// Predicts items in batches of like cost that fit in memory. Gives one result per item, in the items' order.
std::vector<std::any> predict_window(Predictor& predictor, std::vector<Item> items, std::size_t batch_size,
                                     Splitter& splitter);

}  // namespace zoo
