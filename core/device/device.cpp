#include "core/device/device.h"

#include <ATen/autocast_mode.h>

#include <array>
#include <atomic>
#include <mutex>

#include "core/device/generator.h"
#include "core/device/machine.h"
#include "zoo/weights.h"

namespace zoo {
namespace {

class CpuDevice : public Device {
 public:
  at::Device torch_device() const override { return at::kCPU; }
  std::string describe() const override { return "cpu (" + cpu_name() + ")"; }
};

const CpuDevice cpu_device;

thread_local std::int64_t upload_count = 0;

/// By libtorch's index. Never destroyed: tensors outlive static objects.
std::array<std::atomic<const Device*>, 128> accelerators{};

/// Not the session's, since libtorch runs a GPU's backward pass on threads of its own.
const Device* accelerator_of(at::Device device) {
  const Device* open = device.is_cpu() ? nullptr : accelerators.at(std::max<int>(device.index(), 0)).load();
  return open != nullptr && open->torch_device() == device ? open : nullptr;
}

}  // namespace

Device::~Device() = default;

void Device::seed(std::uint64_t value) const {
  seed_session(value);
}

std::function<void()> Device::mark_random_numbers() const {
  at::Generator generator = session_generator();
  return [generator, state = generator.get_state()]() mutable { generator.set_state(state); };
}

Batch Device::place(Batch batch) const {
  for (auto& [name, tensor] : batch.tensors) tensor = to_device(tensor);
  return batch;
}

at::Tensor Device::upload(const at::Tensor& tensor) const {
  return tensor.to(torch_device());
}

std::function<at::Tensor()> Device::download(const at::Tensor& tensor) const {
  return [copy = tensor.to(tensor.options().device(at::kCPU), /*non_blocking=*/false, /*copy=*/true)] {
    return copy;
  };
}

int Device::waits_in(const std::function<void()>& work) const {
  work();
  return 0;
}

const Device& device() {
  const Device* placed = Session::current().placement.device;
  return placed != nullptr ? *placed : cpu_device;
}

at::ScalarType precision() {
  const Precision placed = Session::current().placement.precision;
  if (placed == Precision::Bf16) return at::kBFloat16;
  return placed == Precision::Fp16 ? at::kHalf : at::kFloat;
}

bool wants_int8() {
  return Session::current().placement.precision == Precision::Int8;
}

bool wants_cpu_bf16() {
  const Placement& placement = Session::current().placement;
  return placement.precision == Precision::Bf16 && placement.device == nullptr;
}

const Device& open_accelerator(int index, const std::function<std::unique_ptr<Device>()>& open) {
  static std::mutex opening;
  const std::scoped_lock lock(opening);
  if (accelerators.at(index) == nullptr) accelerators.at(index) = open().release();
  return *accelerators.at(index);
}

at::Device compute_device() {
  return device().torch_device();
}

at::Tensor to_device(const at::Tensor& tensor, at::Device device) {
  if (tensor.device() == device) return tensor;
  const Device* open = accelerator_of(device);
  if (!tensor.is_cpu() || open == nullptr) return tensor.to(device);
  ++upload_count;
  return open->upload(tensor);
}

std::int64_t uploads_by_this_thread() {
  return upload_count;
}

const BackEndKernels* kernels_of(at::Device device) {
  const Device* open = accelerator_of(device);
  return open != nullptr ? open->kernels() : nullptr;
}

PrecisionScope::PrecisionScope()
    : _is_outermost(precision() != at::kFloat && !wants_cpu_bf16() &&
                    !at::autocast::is_autocast_enabled(compute_device().type())) {
  if (!_is_outermost) return;
  at::autocast::set_autocast_dtype(compute_device().type(), precision());
  at::autocast::set_autocast_enabled(compute_device().type(), true);
}

PrecisionScope::~PrecisionScope() {
  if (!_is_outermost) return;
  at::autocast::set_autocast_enabled(compute_device().type(), false);
  at::autocast::clear_cache();
}

}  // namespace zoo
