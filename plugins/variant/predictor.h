#pragma once

#include "plugins/variant/classifier.h"
#include "plugins/variant/read_kinds.h"

namespace zoo::variant {

/// It refers to the first two. Without `output_name` it has no writer and no recorder.
std::unique_ptr<Predictor> make_predictor(const Classifier& classifier, const ReadKinds& kinds,
                                          const Settings& settings, const std::string* output_name = nullptr);

}  // namespace zoo::variant
