#pragma once

#include <functional>
#include <memory>

#include "plugins/tabular/schema.h"
#include "zoo/predictor.h"

namespace zoo::tabular {

/// From features [rows, features] to class probabilities [rows, classes] or the target's values [rows].
using Estimator = std::function<at::Tensor(const at::Tensor& features)>;

/// It refers to `schema`.
std::unique_ptr<Predictor> make_predictor(const Schema& schema, const TableHints& hints, Estimator estimate);

}  // namespace zoo::tabular
