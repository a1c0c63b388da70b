// The back end of `--device pretend`: a device that is as strict as a GPU, and computes on the CPU. It
// refuses tensors that were left behind, counts the times that the host would wait, and has a memory of its
// own. Unlike libtorch's meta device it has every operator, and gives real numbers.

#include <ATen/EmptyTensor.h>
#include <ATen/NativeFunctions.h>
#include <ATen/Operators.h>
#include <ATen/autocast_mode.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>

#include <c10/util/ScopeExit.h>
#include <atomic>
#include <list>
#include <set>

#include "core/base/environment.h"
#include "core/device/back_ends.h"
#include "models/teams/kernels.h"

namespace zoo::testing {
namespace {

const at::Device pretend(at::kPrivateUse1, 0);
constexpr c10::DispatchKeySet pretend_keys(c10::DispatchKey::PrivateUse1);

std::size_t free_bytes() {
  const std::string megabytes = environment({"ZOO_PRETEND_FREE_MB"});
  return (megabytes.empty() ? 4096 : std::stoul(megabytes)) << 20U;
}

std::atomic<int> waits = 0;
std::atomic<std::size_t> live_bytes = 0;
std::atomic<std::size_t> peak_bytes = 0;
std::atomic<std::size_t> limit_bytes = free_bytes();

struct PretendAllocator : c10::Allocator {
  c10::DataPtr allocate(std::size_t bytes) override {
    TORCH_CHECK_WITH(OutOfMemoryError, live_bytes + bytes <= limit_bytes, "the pretend device is full");
    peak_bytes = std::max<std::size_t>(peak_bytes, live_bytes += bytes);
    auto* block = new std::vector<std::byte>(bytes);
    const auto release = [](void* context) {
      const std::unique_ptr<std::vector<std::byte>> owned(static_cast<std::vector<std::byte>*>(context));
      live_bytes -= owned->size();
    };
    return {block->data(), block, release, pretend};
  }

  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
} allocator;

struct PretendGuard : c10::impl::NoOpDeviceGuardImpl<at::kPrivateUse1> {
  c10::Device exchangeDevice(c10::Device /*device*/) const override { return pretend; }
  c10::Device getDevice() const override { return pretend; }
  c10::Stream getStream(c10::Device /*device*/) const noexcept override {
    return c10::Stream(c10::Stream::DEFAULT, pretend);
  }
  c10::Stream getDefaultStream(c10::Device device) const override { return getStream(device); }
  c10::Stream exchangeStream(c10::Stream stream) const noexcept override { return stream; }
  void record(void** /*event*/, const c10::Stream& /*stream*/, c10::DeviceIndex /*index*/,
              c10::EventFlag /*flag*/) const override {}
  void block(void* /*event*/, const c10::Stream& /*stream*/) const override {}
};

struct PretendHooks : at::PrivateUse1HooksInterface {
  bool hasPrimaryContext(c10::DeviceIndex /*index*/) const override { return true; }
};

/// The same memory as a CPU tensor.
at::Tensor as_cpu(const at::Tensor& tensor) {
  return tensor.is_cpu() ? tensor
                         : at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(),
                                         tensor.options().device(at::kCPU));
}

// NOLINTBEGIN(performance-unnecessary-value-param): the dispatcher dictates these signatures.
at::Tensor make_empty(c10::IntArrayRef size, std::optional<at::ScalarType> type,
                      std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
                      std::optional<bool> /*pins*/, std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(size, &allocator, pretend_keys, c10::dtype_or_default(type), format);
}

at::Tensor make_strided(c10::IntArrayRef size, c10::IntArrayRef strides, std::optional<at::ScalarType> type,
                        std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
                        std::optional<bool> /*pins*/) {
  return at::detail::empty_strided_generic(size, strides, &allocator, pretend_keys,
                                           c10::dtype_or_default(type));
}
// NOLINTEND(performance-unnecessary-value-param)

thread_local bool is_falling_back = false;

at::Tensor copy_from(const at::Tensor& from, const at::Tensor& to, bool is_queued) {
  if (from.device() != to.device() && !is_queued && !is_falling_back) ++waits;
  as_cpu(to).copy_(as_cpu(from));
  return to;
}

at::Tensor copy_and_resize(const at::Tensor& from, const at::Tensor& to) {
  if (to.sizes() != from.sizes()) to.set_data(at::empty(from.sizes(), to.options()));
  return copy_from(from, to, true);
}

/// Runs any other operator on CPU copies, after the checks that CUDA would make.
void fall_back(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  static const std::set<std::string> waiting{"aten::_local_scalar_dense", "aten::nonzero", "aten::equal",
                                             "aten::masked_select"};
  const std::string& name = op.schema().name();
  if (waiting.contains(name)) ++waits;
  for (const c10::IValue& argument : torch::jit::last(*stack, op.schema().arguments().size())) {
    std::vector<at::Tensor> tensors;
    if (argument.isTensor()) tensors = {argument.toTensor()};
    if (argument.isTensorList()) tensors = argument.toTensorVector();
    for (const at::Tensor& tensor : tensors) {
      TORCH_CHECK(!tensor.defined() || !tensor.is_cpu() || tensor.dim() == 0, name, " got a tensor of ",
                  tensor.sizes(), " that was left on the CPU");
    }
  }
  is_falling_back = true;
  const auto reset = c10::make_scope_exit([] { is_falling_back = false; });
  at::native::cpu_fallback(op, stack);
}

/// libtorch has this one for GPUs alone.
std::tuple<at::Tensor, at::Tensor, at::Tensor> lstm_cell(const at::Tensor& from_input,
                                                         const at::Tensor& from_state, const at::Tensor& cell,
                                                         const std::optional<at::Tensor>& input_bias,
                                                         const std::optional<at::Tensor>& state_bias) {
  const at::Tensor zero = at::zeros({});
  const std::vector<at::Tensor> gates =
      (from_input + from_state + input_bias.value_or(zero) + state_bias.value_or(zero)).chunk(4, 1);
  const at::Tensor next = (gates[1].sigmoid() * cell) + (gates[0].sigmoid() * gates[2].tanh());
  return {gates[3].sigmoid() * next.tanh(), next, {}};
}

/// libtorch's own does not declare that it changes the running statistics, so the fallback would lose them.
std::tuple<at::Tensor, at::Tensor, at::Tensor> batch_norm(const at::Tensor& x,
                                                          const std::optional<at::Tensor>& gain,
                                                          const std::optional<at::Tensor>& bias,
                                                          const std::optional<at::Tensor>& mean,
                                                          const std::optional<at::Tensor>& variance,
                                                          bool is_training, double momentum, double epsilon) {
  at::Tensor running_mean = mean.value_or(at::Tensor());
  at::Tensor running_variance = variance.value_or(at::Tensor());
  if (!running_mean.defined()) {
    return at::_native_batch_norm_legit(x, gain, bias, is_training, momentum, epsilon);
  }
  return at::_native_batch_norm_legit(x, gain, bias, running_mean, running_variance, is_training, momentum,
                                      epsilon);
}

torch::Library& library(const char* name, c10::DispatchKey key) {
  static auto* const kept = new std::list<torch::Library>;
  return kept->emplace_back(torch::Library::IMPL, name, key, __FILE__, __LINE__);
}

void register_operators() {
  torch::Library& aten = library("aten", c10::DispatchKey::PrivateUse1);
  aten.impl("empty.memory_format", make_empty);
  aten.impl("empty_strided", make_strided);
  aten.impl("_copy_from", copy_from);
  aten.impl("_copy_from_and_resize", copy_and_resize);
  aten.impl("as_strided", at::native::as_strided_tensorimpl);
  aten.impl("view", at::native::view);
  aten.impl("_reshape_alias", at::native::_reshape_alias);
  aten.impl("native_batch_norm", batch_norm);
  aten.impl("unfold", at::native::unfold);
  aten.impl("_has_compatible_shallow_copy_type", [](const at::Tensor&, const at::Tensor&) { return true; });
  for (const char* name : {"convolution", "convolution_backward"}) {
    aten.impl(name, torch::CppFunction::makeFromBoxedFunction<fall_back>());
  }
  library("aten", c10::DispatchKey::AutogradPrivateUse1).impl("_thnn_fused_lstm_cell", lstm_cell);
  library("_", c10::DispatchKey::PrivateUse1)
      .fallback(torch::CppFunction::makeFromBoxedFunction<fall_back>());
}

/// By CUDA's lists, so that each tensor has the type that it would have there.
void register_autocast() {
  library("_", c10::DispatchKey::AutocastPrivateUse1).fallback(torch::CppFunction::makeFallthrough());
  torch::Library& m = library("aten", c10::DispatchKey::AutocastPrivateUse1);  // The macros call it that.
#define ZOO_SHORTEN(...) KERNEL_PRIVATEUSEONE(__VA_ARGS__, lower_precision_fp)
#define ZOO_KEEP_FLOAT(...) KERNEL_PRIVATEUSEONE(__VA_ARGS__, fp32)
#define ZOO_GIVE_FLOAT(...) KERNEL_PRIVATEUSEONE(__VA_ARGS__, fp32_set_opt_dtype)
#define ZOO_PROMOTE(...) KERNEL_PRIVATEUSEONE(__VA_ARGS__, promote)
  AT_FORALL_LOWER_PRECISION_FP(ZOO_SHORTEN)
  AT_FORALL_FP32(ZOO_KEEP_FLOAT)
  AT_FORALL_FP32_SET_OPT_DTYPE(ZOO_GIVE_FLOAT)
  AT_FORALL_PROMOTE(ZOO_PROMOTE)
}

class PretendDevice : public Device {
 public:
  at::Device torch_device() const override { return pretend; }
  std::string describe() const override { return "pretend"; }

  at::Tensor upload(const at::Tensor& tensor) const override {
    return tensor.to(tensor.options().device(pretend), /*non_blocking=*/true);
  }
  std::function<at::Tensor()> download(const at::Tensor& tensor) const override {
    return [copy = as_cpu(tensor).clone()] { return copy; };
  }

  int waits_in(const std::function<void()>& work) const override {
    const int before = waits;
    work();
    return waits - before;
  }

  void* kernel(std::string_view name) const override {
    return name == teams::launcher_name ? reinterpret_cast<void*>(teams::run_on_host) : nullptr;
  }

  std::optional<DeviceMemory> memory() const override {
    return DeviceMemory{live_bytes, peak_bytes, limit_bytes};
  }
  void limit_memory(std::size_t bytes) const override {
    limit_bytes = bytes;
    peak_bytes = live_bytes.load();
  }
};

struct PretendBackEnd : BackEnd {
  std::unique_ptr<Device> open_device(int /*index*/) override {
    c10::register_privateuse1_backend("pretend");
    c10::impl::registerDeviceGuard(at::kPrivateUse1, new PretendGuard);
    at::RegisterPrivateUse1HooksInterface(new PretendHooks);
    c10::SetAllocator(at::kPrivateUse1, &allocator);
    register_operators();
    register_autocast();
    return std::make_unique<PretendDevice>();
  }
};

}  // namespace
}  // namespace zoo::testing

ZOO_BACK_END("pretend", "1.0", zoo::testing::PretendBackEnd)
