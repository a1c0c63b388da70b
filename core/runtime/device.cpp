#include "core/runtime/device.h"

#include <ATen/CPUGeneratorImpl.h>

#include "core/runtime/machine.h"

namespace zoo {
namespace {

class CpuDevice : public Device {
 public:
  at::Device torch_device() const override { return at::kCPU; }
  std::string describe() const override { return "cpu (" + cpu_name() + ")"; }
  Batch place(Batch batch) const override { return batch; }

  void seed(std::uint64_t value) const override {
    at::Generator generator = at::detail::getDefaultCPUGenerator();
    generator.set_current_seed(value);
  }
};

class LoneProcess : public Collective {
 public:
  std::size_t rank() const override { return 0; }
  std::size_t size() const override { return 1; }
  void sum(const at::Tensor& /*tensor*/) const override {}
  std::vector<std::string> gather(std::string bytes) const override { return {std::move(bytes)}; }
};

}  // namespace

const Device& device() {
  static const CpuDevice cpu;
  return cpu;
}

const Collective& lone_process() {
  static const LoneProcess lone;
  return lone;
}

}  // namespace zoo
