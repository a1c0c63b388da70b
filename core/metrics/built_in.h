#pragma once

#include <vector>

#include "zoo/loss.h"
#include "zoo/metric.h"
#include "zoo/settings.h"

namespace zoo {

/// Over the outputs `label` [rows] and `probabilities` [rows, classes]. Of two classes, 1 is the positive.
/// The predicted class is the one that is highest in `decision` [rows, classes], or without that the
/// likeliest.
std::vector<MetricSpec> classification_metrics();

/// Over the outputs `target` [rows] and `prediction` [rows], or an interval's `lower` and `upper`.
std::vector<MetricSpec> regression_metrics();

/// Over the outputs `token_loss` and `token_correct`, each [tokens].
std::vector<MetricSpec> sequence_metrics();

std::vector<Loss> built_in_losses();
/// The loss with the parameter that the settings give it, if it has one.
const Loss* with_parameter(const Loss* loss, const Settings& settings);

}  // namespace zoo
