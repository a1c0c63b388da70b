#include "tests/support/pretend/operators.h"

#include <ATen/EmptyTensor.h>
#include <ATen/NativeFunctions.h>
#include <ATen/Operators.h>
#include <ATen/autocast_mode.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>

#include <c10/util/ScopeExit.h>
#include <list>
#include <set>
#include <span>

#include "core/device/generator.h"
#include "tests/support/pretend/tape.h"

namespace zoo::testing {

std::atomic<int> pretend_waits = 0;

namespace {

constexpr c10::DispatchKeySet pretend_keys(c10::DispatchKey::PrivateUse1);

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

// NOLINTBEGIN(performance-unnecessary-value-param): the dispatcher dictates these signatures.
at::Tensor make_empty(c10::IntArrayRef size, std::optional<at::ScalarType> type,
                      std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
                      std::optional<bool> /*pins*/, std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(size, &PretendMemory::get(), pretend_keys, c10::dtype_or_default(type),
                                   format);
}

at::Tensor make_strided(c10::IntArrayRef size, c10::IntArrayRef strides, std::optional<at::ScalarType> type,
                        std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
                        std::optional<bool> /*pins*/) {
  return at::detail::empty_strided_generic(size, strides, &PretendMemory::get(), pretend_keys,
                                           c10::dtype_or_default(type));
}
// NOLINTEND(performance-unnecessary-value-param)

thread_local bool is_falling_back = false;

at::Tensor copy_from(const at::Tensor& from, const at::Tensor& to, bool is_queued) {
  if (from.device() != to.device() && !is_queued && !is_falling_back) ++pretend_waits;
  const auto copy = [target = as_cpu(to), source = as_cpu(from)] { target.copy_(source); };
  Tape* tape = is_falling_back ? nullptr : Tape::current();
  TORCH_CHECK(tape == nullptr || from.device() == to.device(),
              "a graph cannot hold a copy to or from the host");
  tape != nullptr ? tape->add(copy) : copy();
  return to;
}

at::Tensor copy_and_resize(const at::Tensor& from, const at::Tensor& to) {
  if (to.sizes() != from.sizes()) to.set_data(at::empty(from.sizes(), to.options()));
  return copy_from(from, to, true);
}

/// The same arguments or results, for an operator on the CPU.
torch::jit::Stack on_cpu(c10::ArrayRef<c10::IValue> values) {
  torch::jit::Stack stack;
  for (const c10::IValue& value : values) {
    if (value.isTensor()) {
      stack.emplace_back(as_cpu(value.toTensor()));
    } else if (value.isTensorList() || value.isOptionalTensorList()) {
      const c10::impl::GenericList list = value.toList().copy();
      const torch::jit::Stack elements = on_cpu(value.toListRef());
      for (std::size_t i = 0; i < elements.size(); ++i) list.set(i, elements[i]);
      stack.emplace_back(list);
    } else {
      stack.push_back(value.isDevice() ? at::Device(at::kCPU) : value);
    }
  }
  return stack;
}

/// It runs for the shapes of its results, and what it has changed is then put back.
void record_operator(Tape& tape, const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const std::vector<c10::Argument>& declared = op.schema().arguments();
  const torch::jit::Stack arguments = torch::jit::last(*stack, declared.size()).vec();
  std::vector<std::pair<at::Tensor, at::Tensor>> changed;
  for (std::size_t i = 0; i < declared.size(); ++i) {
    if (declared[i].alias_info() == nullptr || !arguments[i].isTensor()) continue;
    changed.emplace_back(arguments[i].toTensor(), as_cpu(arguments[i].toTensor()).clone());
  }
  at::native::cpu_fallback(op, stack);
  for (const auto& [tensor, before] : changed) {
    if (tensor.sizes() == before.sizes()) as_cpu(tensor).copy_(before);
  }
  tape.add([op, given = on_cpu(arguments),
            results = on_cpu(torch::jit::last(*stack, op.schema().returns().size()))] {
    torch::jit::Stack found = given;
    op.callBoxed(found);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].toTensor().defined()) results[i].toTensor().copy_(found[i].toTensor());
    }
  });
}

/// Runs any other operator on CPU copies, after the checks that CUDA would make.
void fall_back(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  static const std::set<std::string> waiting{"aten::_local_scalar_dense", "aten::nonzero", "aten::equal",
                                             "aten::masked_select"};
  const std::string& name = op.schema().name();
  if (waiting.contains(name)) ++pretend_waits;
  for (const c10::IValue& argument : torch::jit::last(*stack, op.schema().arguments().size())) {
    std::vector<at::Tensor> tensors;
    if (argument.isTensor()) tensors = {argument.toTensor()};
    if (argument.isTensorList()) tensors = argument.toTensorVector();
    for (const at::Tensor& tensor : tensors) {
      TORCH_CHECK(!tensor.defined() || !tensor.is_cpu() || tensor.dim() == 0, name, " got a tensor of ",
                  tensor.sizes(), " that was left on the CPU");
    }
  }
  if (const std::optional<int> place = op.schema().argumentIndexWithName("generator")) {
    torch::jit::peek(*stack, *place, op.schema().arguments().size()) = session_generator();
  }
  is_falling_back = true;
  const auto reset = c10::make_scope_exit([] { is_falling_back = false; });
  Tape* tape = Tape::current();
  tape != nullptr ? record_operator(*tape, op, stack) : at::native::cpu_fallback(op, stack);
}

/// As tensor cores do, in float32 whatever the operands are in. The CPU's own would be slow, too.
at::Tensor product_as(const at::Tensor& a, const at::Tensor& b, at::ScalarType type) {
  TORCH_CHECK(a.dtype() == b.dtype(), "a product of ", a.dtype(), " and ", b.dtype());
  const at::ScalarType exact = at::promote_types(a.scalar_type(), at::kFloat);
  at::Tensor product = a.new_empty({a.size(0), b.size(1)}, exact);
  return at::mm_out(product, a.to(exact), b.to(exact)).to(type);
}

at::Tensor add_product(const at::Tensor& bias, const at::Tensor& a, const at::Tensor& b,
                       const at::Scalar& beta, const at::Scalar& alpha) {
  TORCH_CHECK(bias.dtype() == a.dtype(), "a bias of ", bias.dtype(), " for a product of ", a.dtype());
  const at::Tensor product = product_as(a, b, at::promote_types(a.scalar_type(), at::kFloat));
  return (alpha.equal(1) ? product : product * alpha).add_(bias, beta).to(a.dtype());
}

/// In float32 too. With AVX-512 BF16, oneDNN never finishes compiling some depthwise ones in bfloat16.
void convolve(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const auto convert_last = [&](std::size_t count, at::ScalarType from, at::ScalarType to) {
    for (c10::IValue& value : std::span(*stack).last(count)) {
      if (!value.isTensor() || !value.toTensor().defined()) continue;
      const at::Tensor tensor = value.toTensor();
      TORCH_CHECK(tensor.scalar_type() == from, "a convolution of ", from, " and ", tensor.dtype());
      value = tensor.to(to);
    }
  };
  const std::size_t arguments = op.schema().arguments().size();
  const at::ScalarType type = torch::jit::peek(*stack, 0, arguments).toTensor().scalar_type();
  const at::ScalarType exact = at::promote_types(type, at::kFloat);
  convert_last(arguments, type, exact);
  fall_back(op, stack);
  convert_last(op.schema().returns().size(), exact, type);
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
  aten.impl("mm", [](const at::Tensor& a, const at::Tensor& b) { return product_as(a, b, a.scalar_type()); });
  aten.impl("mm.dtype", product_as);
  aten.impl("addmm", add_product);
  aten.impl("unfold", at::native::unfold);
  aten.impl("_has_compatible_shallow_copy_type", [](const at::Tensor&, const at::Tensor&) { return true; });
  for (const char* name : {"convolution", "convolution_backward"}) {
    aten.impl(name, torch::CppFunction::makeFromBoxedFunction<convolve>());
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

}  // namespace

void register_pretend_device() {
  c10::register_privateuse1_backend("pretend");
  c10::impl::registerDeviceGuard(at::kPrivateUse1, new PretendGuard);
  at::RegisterPrivateUse1HooksInterface(new PretendHooks);
  c10::SetAllocator(at::kPrivateUse1, &PretendMemory::get());
  register_operators();
  register_autocast();
}

}  // namespace zoo::testing
