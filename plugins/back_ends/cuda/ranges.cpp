#include "plugins/back_ends/cuda/ranges.h"

#include <ATen/record_function.h>
#include <torch/csrc/profiler/stubs/base.h>

#include "core/base/environment.h"

namespace zoo::cuda {

void show_ranges_to_nsight() {
  using torch::profiler::impl::cudaStubs;
  if (environment({"NVTX_INJECTION64_PATH"}).empty()) return;
  const auto push = [](const at::RecordFunction& range) -> std::unique_ptr<at::ObserverContext> {
    cudaStubs()->rangePush(range.name());
    return nullptr;
  };
  const auto pop = [](const at::RecordFunction&, at::ObserverContext*) { cudaStubs()->rangePop(); };
  [[maybe_unused]] static const at::CallbackHandle once =
      at::addGlobalCallback(at::RecordFunctionCallback(push, pop).scopes({at::RecordScope::USER_SCOPE}));
}

}  // namespace zoo::cuda
