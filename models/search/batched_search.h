#pragma once

#include <functional>
#include <memory>

#include "models/search/beam_search.h"
#include "models/search/guide.h"

namespace zoo::search {

/// Beam search over any number of inputs, `batch_size` at a time, for a model that can `admit` them. If there
/// are enough for all of the CPU's threads, each runs a model of its own, and none waits for another. Give
/// the longest inputs first.
std::vector<std::vector<Hypothesis>> batched_search(
    const std::function<std::unique_ptr<StepModel>()>& make_model, std::span<const Input> inputs,
    std::int64_t batch_size, const Options& options, Guides guides = {});

}  // namespace zoo::search
