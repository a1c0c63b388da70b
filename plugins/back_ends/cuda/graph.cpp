#include "plugins/back_ends/cuda/graph.h"

#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/util/ScopeExit.h>

namespace zoo::cuda {
namespace {

struct WaitCounter : c10::WarningHandler {
  void process(const c10::Warning& warning) override {
    if (warning.msg().find("synchronizing CUDA operation") != std::string::npos) ++count;
  }

  int count = 0;
};

}  // namespace

int count_waits(const std::function<void()>& work) {
  WaitCounter counter;
  const c10::WarningUtils::WarningHandlerGuard handler(&counter);
  c10::cuda::warning_state().set_sync_debug_mode(c10::cuda::SyncDebugMode::L_WARN);
  const auto restore = c10::make_scope_exit(
      [] { c10::cuda::warning_state().set_sync_debug_mode(c10::cuda::SyncDebugMode::L_DISABLED); });
  work();
  return counter.count;
}

std::function<void()> record_graph(const std::function<void()>& work) {
  // The default stream cannot be recorded.
  c10::cuda::device_synchronize();
  const c10::cuda::CUDAStreamGuard on_side(c10::cuda::getStreamFromPool());
  const auto rejoin = c10::make_scope_exit([] { (void)cudaDeviceSynchronize(); });

  // This is the run that counts, since recording computes nothing. It also lets cuBLAS set up for the stream.
  if (count_waits(work) > 0) return {};

  const auto graph = std::make_shared<at::cuda::CUDAGraph>();
  // Only this thread's calls are policed, since the loader goes on copying batches.
  graph->capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
  try {
    work();
  } catch (const c10::OutOfMemoryError&) {
    graph->capture_end();
    return {};
  }
  graph->capture_end();
  return [graph] { graph->replay(); };
}

}  // namespace zoo::cuda
