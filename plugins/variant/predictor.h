#pragma once

#include "plugins/variant/classifier.h"

namespace zoo::variant {

/// It refers to both arguments.
std::unique_ptr<Predictor> make_predictor(const Classifier& classifier, const Settings& settings);

}  // namespace zoo::variant
