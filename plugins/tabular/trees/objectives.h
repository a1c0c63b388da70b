#pragma once

#include <optional>

#include "zoo/loss.h"
#include "zoo/text.h"

namespace zoo::tabular {

/// LightGBM's parameters for a loss over so many outputs, if it has that loss.
inline std::optional<std::string> objective_of(const Loss& loss, std::int64_t width) {
  if (loss.name == "cross_entropy") return width == 2 ? "binary" : cat("multiclass num_class=", width);
  if (loss.name == "mse") return "regression";
  if (loss.name == "mae") return "regression_l1";
  if (loss.name == "huber") return "huber alpha=1";
  if (loss.name == "poisson") return "poisson";
  if (loss.name == "tweedie") return cat("tweedie tweedie_variance_power=", loss.parameter);
  if (loss.name == "quantile") return cat("quantile alpha=", loss.parameter);
  return std::nullopt;
}

inline bool trees_know(const Loss& loss) {
  return objective_of(loss, 1).has_value();
}

}  // namespace zoo::tabular
