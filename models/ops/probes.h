#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace zoo::ops {

/// Runs an operator on a few fixed cases, on that device and in that precision. A kernel's trial compares
/// what this gives with the kernel and without. The sizes are such that lanes and tiles are left partly
/// filled.
using Probe = std::vector<at::Tensor>(const at::TensorOptions& options);

Probe probe_half_product;
Probe probe_norm;
Probe probe_norm_with_dropout;
Probe probe_row_attention;
Probe probe_cross_entropy;
Probe probe_best_scores;
Probe probe_restrict_scores;

}  // namespace zoo::ops
