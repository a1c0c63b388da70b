#include "core/device/nvidia.h"

#include <dlfcn.h>

#include <array>
#include <cstdlib>

#include "core/base/format.h"
#include "core/io/numbers.h"
#include "zoo/text.h"

namespace zoo {
namespace {

// From cuda.h, which a build without the Toolkit lacks.
constexpr int no_device_error = 100;
constexpr int capability_major = 75;
constexpr int capability_minor = 76;

template <typename... Arguments>
int call_driver(void* library, const char* name, Arguments... arguments) {
  void* function = dlsym(library, name);
  return function == nullptr ? -1 : reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

Gpu describe_gpu(void* library, int index) {
  int handle = 0;
  int major = 0;
  int minor = 0;
  std::size_t bytes = 0;
  std::array<char, 256> name{};
  call_driver(library, "cuDeviceGet", &handle, index);
  call_driver(library, "cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), handle);
  call_driver(library, "cuDeviceGetAttribute", &major, capability_major, handle);
  call_driver(library, "cuDeviceGetAttribute", &minor, capability_minor, handle);
  call_driver(library, "cuDeviceTotalMem_v2", &bytes, handle);
  return {name.data(), (10 * major) + minor, bytes};
}

NvidiaDriver ask_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) {
    return {.why_none = "the machine has no NVIDIA driver (libcuda.so.1 was not found)"};
  }
  NvidiaDriver driver;
  int count = 0;
  if (const int error = call_driver(library, "cuInit", 0U); error != 0 && error != no_device_error) {
    return {.why_none =
                cat("the NVIDIA driver does not start (CUDA error ", error, "); see what nvidia-smi says")};
  }
  call_driver(library, "cuDriverGetVersion", &driver.cuda_major);
  driver.cuda_major /= 1000;
  call_driver(library, "cuDeviceGetCount", &count);
  for (int index = 0; index < count; ++index) driver.gpus.push_back(describe_gpu(library, index));
  if (count > 0) return driver;
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return {.why_none = cat("the NVIDIA driver finds no device",
                          visible != nullptr ? cat(" (CUDA_VISIBLE_DEVICES is ", quote(visible), ')') : "")};
}

/// The oldest cards that libtorch's build for that CUDA has code for.
int least_capability(double cuda_version) {
  return cuda_version > 12.7 ? 75 : 50;
}

}  // namespace

std::string Gpu::describe() const {
  return cat(name, ", compute capability ", capability / 10, '.', capability % 10, ", ",
             format_bytes(static_cast<double>(bytes)));
}

const NvidiaDriver& NvidiaDriver::get() {
  static const NvidiaDriver driver = ask_driver();
  return driver;
}

std::optional<std::string> NvidiaDriver::objection(std::size_t index,
                                                   const std::optional<std::string>& cuda_version) const {
  if (gpus.empty()) return why_none;
  if (index >= gpus.size()) {
    return cat("the machine has only ", count_of(std::ssize(gpus), "GPU"), ", counted from 0");
  }
  if (!cuda_version) {
    return "this zoo was built without its CUDA back end. Install the CUDA Toolkit and build it again";
  }

  const char* older_build = "Build zoo with the CUDA 12.6 Toolkit against libtorch's CUDA 12.6 build";
  const double built_with = parse_plain_number(*cuda_version).value_or(0);
  if (gpus[index].capability < least_capability(built_with)) {
    return cat(
        "the card (", gpus[index].describe(), ") is too old for this build's CUDA ", *cuda_version, ". ",
        gpus[index].capability < least_capability(12.6) ? "No build of libtorch supports it" : older_build);
  }
  if (cuda_major >= static_cast<int>(built_with)) return std::nullopt;
  return cat("the driver runs CUDA ", cuda_major, ", and this build needs ", *cuda_version, ". ",
             cuda_major == 12 ? cat(older_build, ", or update the driver") : "Update the driver");
}

}  // namespace zoo
