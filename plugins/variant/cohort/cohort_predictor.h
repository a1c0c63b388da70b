#pragma once

#include "plugins/variant/classifier.h"
#include "plugins/variant/read_kinds.h"

namespace zoo::variant {

/// For `call.joint`. It refers to the first two.
std::unique_ptr<Predictor> make_cohort_predictor(const Classifier& classifier, const ReadKinds& kinds,
                                                 const Settings& settings, const std::string& output_name);

}  // namespace zoo::variant
