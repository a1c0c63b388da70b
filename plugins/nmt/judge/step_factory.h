#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "models/search/beam_search.h"

namespace zoo::nmt {

/// Makes the steps of one network, or of an ensemble, for sources that outlive them. Any thread may call it.
using StepFactory =
    std::function<std::unique_ptr<search::StepModel>(std::span<const std::vector<search::Token>> sources)>;

}  // namespace zoo::nmt
