#pragma once

// A small pass takes a GPU longer to launch than to compute. So its batch is filled up to one of a few
// shapes, with pairs that count for nothing, and a graph serves each shape.

#include <string>

#include "models/transformer/attention.h"
#include "zoo/task.h"

namespace zoo::nmt {

/// The most tokens on a side for which that pays, with such layers on this session's device. It may be 0.
std::int64_t most_padded_tokens(const transformer::LayerConfig& config);

/// A batch of `load_pairs` in training. If it is small enough, it gets "NAME_bounds" and "NAME_positions" for
/// the device in place of its lengths.
Batch padded(Batch batch, std::int64_t most_tokens);

/// Where the sequences of "source" or "target" lie, in a batch of either kind.
ops::Ragged spans_in(const Batch& batch, const std::string& side);

}  // namespace zoo::nmt
