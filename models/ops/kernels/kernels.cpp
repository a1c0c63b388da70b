#include "models/ops/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/ops/kernels/kernels.cpp"
#include <hwy/foreach_target.h>

#include "models/ops/kernels/attention-inl.h"
#include "models/ops/kernels/bfloat16-inl.h"
#include "models/ops/kernels/inference-inl.h"
#include "models/ops/kernels/quantised-inl.h"
#include "models/ops/kernels/step_attention-inl.h"

HWY_BEFORE_NAMESPACE();
namespace zoo::ops::kernels::HWY_NAMESPACE {

Kernels target_kernels() {  // NOLINT(misc-use-internal-linkage): HWY_EXPORT takes its address.
  return {panel_width, multiply,     pack,          add_rows,  drop,        attend,     attend_backward,
          attend_past, add_products, cross_entropy, pack_head, quantise,    dequantise, exponentiate_roughly,
          pair_bf16,   place_sums,   normalise,     activate,  log_sum_exp, next_above};
}

}  // namespace zoo::ops::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace zoo::ops::kernels {

HWY_EXPORT(target_kernels);

Kernels best_kernels() {
  return HWY_DYNAMIC_DISPATCH(target_kernels)();
}

}  // namespace zoo::ops::kernels
#endif
