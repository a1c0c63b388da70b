#pragma once

#include <memory>

#include "plugins/nmt/judge/networks.h"
#include "plugins/nmt/vocabularies.h"
#include "zoo/predictor.h"

namespace zoo::nmt {

/// Gives each line of the input `translation` the score that a search would. It refers to the first two.
std::unique_ptr<Predictor> make_scorer(const Networks& networks, const Vocabularies& vocabularies,
                                       const Settings& settings);

}  // namespace zoo::nmt
