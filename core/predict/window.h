#pragma once

#include "core/memory/splitter.h"
#include "zoo/predictor.h"

namespace zoo {

/// The items in so many batches, and in at least one call. `planned` is from Predictor::plan_batches.
std::size_t window_size(std::size_t batch_size, std::size_t planned, std::size_t batches);

/// Predicts items in batches of like cost that fit in memory. Gives one result per item, in the items' order.
std::vector<std::any> predict_window(Predictor& predictor, std::vector<Item> items, std::size_t batch_size,
                                     Splitter& splitter);

}  // namespace zoo
