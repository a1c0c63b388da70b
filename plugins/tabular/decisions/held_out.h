#pragma once

#include "plugins/tabular/setup.h"
#include "zoo/task.h"

namespace zoo::tabular {

/// Whether held-out rows would tell anything that a command could ask of this model.
bool needs_calibration(const Setup& setup);

/// The same setup, with the calibration that these rows give. Their outputs come from a model without one.
Setup calibrated_on(const HeldOut& held_out, const Setup& setup);

/// The estimates [count, outputs] behind some of the outputs of `metric_outputs`.
at::Tensor estimates_in(const HeldOut& held_out, const Schema& schema, const at::Tensor& rows);

}  // namespace zoo::tabular
