#pragma once

#include "plugins/variant/classifier.h"
#include "plugins/variant/read_kinds.h"

namespace zoo::variant {

/// It refers to all its arguments.
std::unique_ptr<Predictor> make_predictor(const Classifier& classifier, const ReadKinds& kinds,
                                          const Settings& settings);

}  // namespace zoo::variant
