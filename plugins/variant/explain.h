#pragma once

#include <functional>

#include "plugins/variant/calls/call.h"
#include "plugins/variant/sample.h"
#include "zoo/predictor.h"

namespace zoo::variant {

/// Reports the reads, thresholds, probabilities and call at the one position that the sample's regions name.
void explain_site(const Sample& sample, const Settings& settings, const ImageFormat& format,
                  const std::function<CopyProbabilities(std::string_view pileup)>& classify,
                  const Destination& report, const std::filesystem::path& picture);

}  // namespace zoo::variant
