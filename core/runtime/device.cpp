#include "core/runtime/device.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/autocast_mode.h>

#include "core/runtime/machine.h"

namespace zoo {
namespace {

class CpuDevice : public Device {
 public:
  at::Device torch_device() const override { return at::kCPU; }
  std::string describe() const override { return "cpu (" + cpu_name() + ")"; }
};

const CpuDevice cpu_device;
const Device* current_device = &cpu_device;
at::ScalarType current_precision = at::kFloat;

}  // namespace

Device::~Device() = default;

void Device::seed(std::uint64_t value) const {
  at::Generator generator = at::detail::getDefaultCPUGenerator();
  generator.set_current_seed(value);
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

std::function<void()> Device::record(const std::function<void()>& work) const {
  work();
  return {};
}

int Device::waits_in(const std::function<void()>& work) const {
  work();
  return 0;
}

const Device& device() {
  return *current_device;
}

at::ScalarType precision() {
  return current_precision;
}

void use_device(std::unique_ptr<Device> chosen, at::ScalarType precision) {
  current_device = chosen.release();  // Never destroyed: tensors outlive static objects.
  current_precision = precision;
}

at::Device compute_device() {
  return device().torch_device();
}

at::Tensor to_device(const at::Tensor& tensor, at::Device device) {
  if (tensor.device() == device) return tensor;
  return tensor.is_cpu() && device == compute_device() ? current_device->upload(tensor) : tensor.to(device);
}

void* find_kernel(std::string_view name, at::Device device) {
  return device == compute_device() ? current_device->kernel(name) : nullptr;
}

PrecisionScope::PrecisionScope()
    : _is_outermost(precision() != at::kFloat &&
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
