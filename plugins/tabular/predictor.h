#pragma once

#include <functional>
#include <memory>

#include "plugins/tabular/setup.h"
#include "zoo/predictor.h"

namespace zoo::tabular {

/// From features [rows, features] on the CPU to so many values for each row.
using RowFunction = std::function<at::Tensor(const at::Tensor& features)>;

/// See Network for the two functions.
std::unique_ptr<Predictor> make_predictor(Setup setup, RowFunction estimate, RowFunction importances);

}  // namespace zoo::tabular
