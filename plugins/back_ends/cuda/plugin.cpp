#include <ATen/cuda/CUDAContextLight.h>
#include <ATen/cuda/CUDAEvent.h>
#include <ATen/cuda/CUDAGeneratorImpl.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>

#include "core/base/format.h"
#include "core/device/back_ends.h"
#include "plugins/back_ends/cuda/attention.h"
#include "plugins/back_ends/cuda/gauge.h"
#include "plugins/back_ends/cuda/graph.h"
#include "plugins/back_ends/cuda/launcher.h"
#include "plugins/back_ends/cuda/nccl_ranks.h"
#include "plugins/back_ends/cuda/ranges.h"
#include "zoo/text.h"

namespace zoo::cuda {
namespace {

namespace allocator = c10::cuda::CUDACachingAllocator;

/// cuBLAS, cuDNN and NCCL allocate for themselves, and a batch cannot be split when they run out.
constexpr std::size_t libraries_reserve = std::size_t{1} << 30U;
/// libtorch takes memory in blocks of up to 20 MB, and keeps some that tensors fill only in part.
constexpr std::size_t least_memory_step = std::size_t{512} << 20U;

void launch_teams(at::Device device, const teams::Kernel& kernel, teams::Index tasks) {
  const c10::cuda::CUDAGuard on_device(device);
  C10_CUDA_CHECK(launch(kernel, tasks, c10::cuda::getCurrentCUDAStream()));
}

constexpr BackEndKernels cuda_kernels{launch_teams, packs, attend};

at::Tensor pinned_like(const at::Tensor& tensor) {
  return at::empty(tensor.sizes(), at::dtype(tensor.dtype()).pinned_memory(true));
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(c10::DeviceIndex index)
      : _index(index),
        _properties(*at::cuda::getDeviceProperties(index)),
        _copies(c10::cuda::getStreamFromPool(/*isHighPriority=*/true, index)),
        _recordings(c10::cuda::getStreamFromPool(/*isHighPriority=*/false, index)),
        _limit(_properties.totalGlobalMem) {
    std::size_t free = 0;
    std::size_t total = 0;
    C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
    limit_memory(free - std::min(free / 4, libraries_reserve));
  }

  at::Device torch_device() const override { return {at::kCUDA, _index}; }
  std::string describe() const override { return cat(torch_device(), " (", _properties.name, ')'); }

  std::string status() const override {
    const std::optional<unsigned> busy = busy_percent(_index);
    return cat(
        "GPU ", busy ? cat(*busy, "% ") : "",
        format_bytes(static_cast<double>(allocator::getDeviceStats(_index).reserved_bytes[0].current)));
  }

  void seed(std::uint64_t value) const override {
    Device::seed(value);
    at::Generator generator = at::cuda::detail::getDefaultCUDAGenerator(_index);
    generator.set_current_seed(value);
  }

  std::function<void()> mark_random_numbers() const override {
    at::Generator generator = at::cuda::detail::getDefaultCUDAGenerator(_index);
    return [generator, state = generator.get_state()]() mutable { generator.set_state(state); };
  }

  /// On a stream of its own, so that the copies overlap the step before.
  Batch place(Batch batch) const override {
    const c10::cuda::CUDAStream computing = c10::cuda::getDefaultCUDAStream(_index);
    const c10::cuda::CUDAStreamGuard copying(_copies);
    for (auto& [name, tensor] : batch.tensors) {
      tensor = upload(tensor);
      tensor.record_stream(computing);
    }
    at::cuda::CUDAEvent copied;
    copied.record(_copies);
    copied.block(computing);
    return batch;
  }

  at::Tensor upload(const at::Tensor& tensor) const override {
    const c10::cuda::CUDAGuard on_device(_index);
    return pinned_like(tensor).copy_(tensor).to(tensor.options().device(torch_device()),
                                                /*non_blocking=*/true);
  }

  std::function<at::Tensor()> download(const at::Tensor& tensor) const override {
    at::Tensor copy = pinned_like(tensor).copy_(tensor, /*non_blocking=*/true);
    const auto copied = std::make_shared<at::cuda::CUDAEvent>();
    copied->record(c10::cuda::getCurrentCUDAStream(_index));
    return [copy, copied] {
      copied->synchronize();
      return copy;
    };
  }

  Recorder recorder() const override { return graph_recorder(_recordings); }
  int waits_in(const std::function<void()>& work) const override { return count_waits(work); }

  const BackEndKernels* kernels() const override { return &cuda_kernels; }

  std::optional<DeviceMemory> memory() const override {
    const auto bytes = allocator::getDeviceStats(_index).allocated_bytes[0];
    return DeviceMemory{static_cast<std::size_t>(bytes.current), static_cast<std::size_t>(bytes.peak), _limit,
                        least_memory_step};
  }

  void limit_memory(std::size_t bytes) const override {
    _limit = bytes;
    allocator::emptyCache();
    allocator::setMemoryFraction(static_cast<double>(bytes) / static_cast<double>(_properties.totalGlobalMem),
                                 _index);
    allocator::resetPeakStats(_index);
  }

  std::unique_ptr<Collective> connect(const Collective& hosts) const override {
    return connect_gpus(hosts, _index);
  }

 private:
  c10::DeviceIndex _index;
  cudaDeviceProp _properties;
  c10::cuda::CUDAStream _copies;
  c10::cuda::CUDAStream _recordings;
  mutable std::size_t _limit;
};

class CudaBackEnd : public BackEnd {
 public:
  std::unique_ptr<Device> open_device(int index) override {
    at::Context& context = at::globalContext();
    context.lazyInitDevice(at::kCUDA);
    c10::cuda::set_device(static_cast<c10::DeviceIndex>(index));
    context.setAllowTF32CuDNN(false);  // fp32 means fp32.
    context.setSDPUseCuDNN(false);  // It compiles a kernel for each new shape, and lengths vary without end.
    show_ranges_to_nsight();
    return std::make_unique<CudaDevice>(static_cast<c10::DeviceIndex>(index));
  }
};

}  // namespace
}  // namespace zoo::cuda

ZOO_BACK_END("cuda", ZOO_CUDA_VERSION, zoo::cuda::CudaBackEnd)
