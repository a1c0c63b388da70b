#include "models/ops/device_kernels.h"

#include <c10/util/ScopeExit.h>

#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>

#include "models/ops/fused.h"
#include "models/ops/probes.h"
#include "models/teams/operators.h"
#include "zoo/kernels.h"

namespace zoo::ops {
namespace {

struct KernelEntry {
  const char* name;
  Probe* probe;
};

/// In the order of DeviceKernel.
constexpr std::array kernel_table{
    KernelEntry{"the GPU's product in half precision", probe_half_product},
    KernelEntry{"the GPU's fused norm", probe_norm},
    KernelEntry{"the GPU's fused norm with dropout", probe_norm_with_dropout},
    KernelEntry{"the GPU's attention for decoding", probe_row_attention},
    KernelEntry{"the GPU's fused loss", probe_cross_entropy},
    KernelEntry{"the GPU's choice of the best tokens", probe_best_scores},
    KernelEntry{"the GPU's rules for tokens", probe_restrict_scores},
};

/// While a probe runs, the one kernel that serves it, if any does.
struct Probing {
  std::optional<DeviceKernel> kernel;
};
thread_local std::optional<Probing> probing;

bool try_kernel(DeviceKernel kernel, const at::TensorOptions& options) {
  const auto [name, probe] = kernel_table.at(static_cast<std::size_t>(kernel));
  const auto restore = c10::make_scope_exit([] { probing.reset(); });
  const auto results_with = [&, run = probe](std::optional<DeviceKernel> chosen) {
    probing = {chosen};
    return run(options);
  };
  return passes_trial(name, "plain libtorch", [&] {
    return agree(results_with(kernel), results_with(std::nullopt), options.dtype().toScalarType());
  });
}

}  // namespace

bool serves(DeviceKernel kernel, const at::Tensor& tensor) {
  if (!teams::supports(tensor)) return false;
  if (probing) return probing->kernel == kernel;
  static std::mutex mutex;
  static std::map<std::tuple<DeviceKernel, at::DeviceIndex, at::ScalarType>, bool> verdicts;
  const std::tuple key(kernel, tensor.device().index(), product_type(tensor));
  const std::scoped_lock lock(mutex);
  if (const auto known = verdicts.find(key); known != verdicts.end()) return known->second;
  const bool is_sound = try_kernel(kernel, tensor.options().dtype(product_type(tensor)));
  return verdicts[key] = is_sound;
}

}  // namespace zoo::ops
