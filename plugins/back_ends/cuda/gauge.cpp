#include "plugins/back_ends/cuda/gauge.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <array>

namespace zoo::cuda {
namespace {

/// NVML comes with the driver, and containers often lack it, so it is not linked.
template <typename... Arguments>
bool ask_nvml(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

}  // namespace

std::optional<unsigned> busy_percent(int index) {
  static const bool has_started = ask_nvml("nvmlInit_v2");
  // NVML numbers the cards in its own way, so the bus address names this one.
  std::array<char, 32> address{};
  void* card = nullptr;
  std::array<unsigned, 2> rates{};  // Of the cores, and of the memory.
  const bool is_known = has_started &&
                        cudaDeviceGetPCIBusId(address.data(), address.size(), index) == cudaSuccess &&
                        ask_nvml("nvmlDeviceGetHandleByPciBusId_v2", address.data(), &card) &&
                        ask_nvml("nvmlDeviceGetUtilizationRates", card, rates.data());
  return is_known ? std::optional(rates[0]) : std::nullopt;
}

}  // namespace zoo::cuda
