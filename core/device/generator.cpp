#include "core/device/generator.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

#include <algorithm>
#include <optional>

#include "core/base/session.h"

namespace zoo {
namespace {

struct SessionGenerator {
  std::optional<at::Generator> generator;
};

std::optional<std::size_t> generator_argument(const c10::OperatorHandle& op) {
  const std::vector<c10::Argument>& arguments = op.schema().arguments();
  const auto found = std::ranges::find(arguments, "generator", &c10::Argument::name);
  return found == arguments.end() ? std::nullopt : std::optional<std::size_t>(found - arguments.begin());
}

void draw_for_session(const c10::OperatorHandle& op, c10::DispatchKeySet keys, torch::jit::Stack* stack) {
  const std::optional<at::Generator>& own = Session::current().local<SessionGenerator>().generator;
  c10::IValue& given =
      torch::jit::peek(*stack, generator_argument(op).value_or(0), op.schema().arguments().size());
  if (own && given.isNone() && keys.has(c10::DispatchKey::CPU)) given = *own;
  op.redispatchBoxed(
      keys & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER, c10::DispatchKey::BackendSelect), stack);
}

}  // namespace

// libtorch has one generator for the process, and a plugin's at::randn names no other. But every random
// operator ends in one that takes a generator, and each call passes BackendSelect, where only factories stop.
void route_random_numbers() {
  [[maybe_unused]] static const torch::Library* const routes = [] {
    auto* const library =
        new torch::Library(torch::Library::IMPL, "aten", c10::DispatchKey::BackendSelect, __FILE__, __LINE__);
    c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
    for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
      const std::optional<c10::OperatorHandle> op = dispatcher.findSchema(name);
      if (!op || name.getNamespace() != "aten" || !generator_argument(*op) ||
          op->hasKernelForDispatchKey(c10::DispatchKey::BackendSelect)) {
        continue;
      }
      library->impl(c10::toString(name).c_str(),
                    torch::CppFunction::makeFromBoxedFunction<draw_for_session>());
    }
    return library;
  }();
}

void seed_session(std::uint64_t seed) {
  route_random_numbers();
  std::optional<at::Generator>& own = Session::current().local<SessionGenerator>().generator;
  if (!own) own = at::detail::createCPUGenerator();
  own->set_current_seed(seed);
}

at::Generator session_generator() {
  return Session::current().local<SessionGenerator>().generator.value_or(
      at::detail::getDefaultCPUGenerator());
}

}  // namespace zoo
