#pragma once

// What lets a large network start quickly and in little memory when it only predicts. Using it is optional.

#include <ATen/core/Tensor.h>

#include <functional>

namespace zoo {

/// A parameter's first values, from `draw`; or a stand-in without memory if saved ones are about to replace
/// it.
at::Tensor initial_weight(at::IntArrayRef shape, const std::function<at::Tensor()>& draw);

/// Runs `pack`, which makes a copy that serves in place of this weight. If the weight is mapped from a file,
/// its pages then leave memory until they are read again.
void replace_weight(const at::Tensor& weight, const std::function<void()>& pack);

/// Whether `--precision int8` asks for quantised weights. See FamilySpec::has_int8.
bool wants_int8();

}  // namespace zoo
