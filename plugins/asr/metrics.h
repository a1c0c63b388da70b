#pragma once

#include "zoo/metric.h"

namespace zoo::asr {

/// Error rates in percent, over the whole corpus, of the texts "hypothesis" against "reference". They equal
/// jiwer's on the normalised texts.
std::vector<MetricSpec> error_metrics();

}  // namespace zoo::asr
