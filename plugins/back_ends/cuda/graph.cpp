#include "plugins/back_ends/cuda/graph.h"

#include <ATen/core/CachingHostAllocator.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/util/ScopeExit.h>

#include <mutex>

namespace zoo::cuda {
namespace {

using at::cuda::CUDAGraph;

/// libtorch has one mode for warning of waits, and one list of a generator's graphs, for all threads.
std::recursive_mutex graph_mutex;

struct WaitCounter : c10::WarningHandler {
  void process(const c10::Warning& warning) override {
    if (warning.msg().find("synchronizing CUDA operation") != std::string::npos) ++count;
  }

  int count = 0;
};

std::shared_ptr<CUDAGraph> begin_graph(c10::MempoolId_t pool) {
  const std::shared_ptr<CUDAGraph> graph(new CUDAGraph, [](const CUDAGraph* unused) {
    const std::scoped_lock lock(graph_mutex);
    delete unused;
  });
  // Only this thread's calls are policed, since loaders and replicas go on with their work.
  graph->capture_begin(pool, cudaStreamCaptureModeThreadLocal);
  return graph;
}

/// After a forbidden call, libtorch leaves its allocators and its generator set for recording.
bool end_graph(CUDAGraph& graph, c10::DeviceIndex device, c10::MempoolId_t pool) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  (void)cudaStreamIsCapturing(c10::cuda::getCurrentCUDAStream(), &status);
  try {
    graph.capture_end();
    return true;
  } catch (const c10::Error&) {
    (void)cudaGetLastError();
    if (status == cudaStreamCaptureStatusActive) return false;  // It ended well, and failed later.
  }
  c10::cuda::CUDACachingAllocator::endAllocateToPool(device, pool);
  at::getHostAllocator(at::kCUDA)->end_allocate_to_pool(pool);
  begin_graph({0, 0})->capture_end();
  return false;
}

}  // namespace

int count_waits(const std::function<void()>& work) {
  const std::scoped_lock lock(graph_mutex);
  WaitCounter counter;
  const c10::WarningUtils::WarningHandlerGuard handler(&counter);
  const auto restore = c10::make_scope_exit([before = c10::cuda::warning_state().get_sync_debug_mode()] {
    c10::cuda::warning_state().set_sync_debug_mode(before);
  });
  c10::cuda::warning_state().set_sync_debug_mode(c10::cuda::SyncDebugMode::L_WARN);
  work();
  return counter.count;
}

Device::Recorder graph_recorder(c10::cuda::CUDAStream side) {
  return [side,
          pool = at::cuda::graph_pool_handle()](const std::function<void()>& work) -> std::function<void()> {
    const std::scoped_lock lock(graph_mutex);
    // Beginning resets the generator's seed on the device, which queued replays may yet read.
    c10::cuda::getCurrentCUDAStream(side.device_index()).synchronize();
    const c10::cuda::CUDAStreamGuard on_side(side);
    const auto rejoin = c10::make_scope_exit([&] { (void)cudaStreamSynchronize(side); });

    const std::shared_ptr<CUDAGraph> graph = begin_graph(pool);
    bool is_whole = true;
    try {
      work();
    } catch (const std::exception&) {  // It has just run plainly, so the fault is the recording's.
      is_whole = false;
    }
    if (!end_graph(*graph, side.device_index(), pool) || !is_whole) return {};
    return [graph] { graph->replay(); };
  };
}

}  // namespace zoo::cuda
