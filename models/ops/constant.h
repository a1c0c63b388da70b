#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <mutex>

#include "zoo/device.h"

namespace zoo::ops {

/// A CPU tensor that belongs to a network but is not saved with it. It goes to the GPU once, since a recorded
/// pass cannot hold a copy from the host. Threads may share it.
class Constant {
 public:
  Constant() = default;
  explicit Constant(at::Tensor values) : _on_cpu(std::move(values)) {}

  const at::Tensor& on(at::Device device) const {
    if (device.is_cpu()) return _on_cpu;
    std::call_once(_copy->is_made, [&] { _copy->values = to_device(_on_cpu, device); });
    return _copy->values;
  }

 private:
  struct Copy {
    std::once_flag is_made;
    at::Tensor values;
  };

  at::Tensor _on_cpu;
  std::shared_ptr<Copy> _copy = std::make_shared<Copy>();
};

}  // namespace zoo::ops
