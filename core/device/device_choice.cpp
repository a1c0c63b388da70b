#include "core/device/device_choice.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <charconv>

#include "core/device/machine.h"
#include "core/device/nvidia.h"
#include "zoo/error.h"
#include "zoo/log.h"

namespace zoo {
namespace {

constexpr int bf16_capability = 80;
constexpr int fp16_capability = 70;  // Older cards have no tensor cores.

/// What a core does in the two seconds or so that a GPU's libraries take to load, at 50 GFLOP/s.
constexpr double operations_in_start_up = 1e11;
constexpr int most_useful_threads = 8;

bool is_over_before_a_gpu_starts(const Workload& workload) {
  return workload.most_operations &&
         *workload.most_operations <
             operations_in_start_up * std::min(at::get_num_threads(), most_useful_threads);
}

Precision precision_on_gpu(const Workload& workload, int capability) {
  if (workload.takes_bf16 && capability >= bf16_capability) return Precision::Bf16;
  return workload.takes_fp16 && capability >= fp16_capability ? Precision::Fp16 : Precision::Fp32;
}

std::optional<std::string> objection_to_gpu(std::size_t index) {
  const BackEndFile* file = find_back_end("cuda");
  if (auto why = NvidiaDriver::get().objection(
          index, file != nullptr ? std::optional(file->version) : std::nullopt)) {
    return why;
  }
  try {
    file->load();
    return std::nullopt;
  } catch (const std::exception& error) {
    return cat("the CUDA back end needs libtorch's GPU libraries, and ", error.what(),
               ". Build zoo again on this machine, or install the torch wheel with its dependencies");
  }
}

/// The ranks on one machine take a GPU each, unless the launcher has left each only its own.
DeviceChoice choose_gpu(const Settings& settings, const Workload& workload, std::optional<int> named_index) {
  const std::vector<Gpu>& gpus = NvidiaDriver::get().gpus;
  const bool is_demanded = settings.text("device") != "auto";
  if (gpus.empty() && !is_demanded) return {};
  if (leaves_device_open(settings) && is_over_before_a_gpu_starts(workload)) {
    inform(
        "This job is small, so the CPU should finish it before a GPU has started. --device cuda takes the "
        "GPU.");
    return {};
  }
  const int index = named_index.value_or(ranks().seat.local_rank % std::max<std::size_t>(gpus.size(), 1));
  if (const std::optional<std::string> why = objection_to_gpu(index)) {
    if (is_demanded) {
      throw InputError(
          cat(settings.locate("device"), ": no GPU can be used: ", *why, ". Or use --device cpu."));
    }
    warn("computing on the CPU, though the machine has a GPU: ", *why, '.');
    return {};
  }
  if (settings.text("precision") == "bf16" && gpus[index].capability < bf16_capability) {
    throw InputError(cat(settings.locate("precision"), ": the card (", gpus[index].describe(),
                         ") has no bf16. Use fp16."));
  }
  return {&find_back_end("cuda")->load(), index, precision_on_gpu(workload, gpus[index].capability)};
}

DeviceChoice choose_named(const Settings& settings, const Workload& workload) {
  const std::string& text = settings.text("device");
  if (text == "cpu") return {};
  if (text == "auto") {
    return settings.text("precision") == "int8" ? DeviceChoice()
                                                : choose_gpu(settings, workload, std::nullopt);
  }

  const std::string name = text.substr(0, text.find(':'));
  const bool has_index = name != text;
  int index = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(has_index ? &text[name.size() + 1] : end, end, index);
  if (!has_index || (parsed.ec == std::errc() && parsed.ptr == end && index >= 0)) {
    if (name == "cuda") {
      return choose_gpu(settings, workload, has_index ? std::optional(index) : std::nullopt);
    }
    if (const BackEndFile* file = find_back_end(name); file != nullptr && name != "mpi") {
      return {&file->load(), index, precision_on_gpu(workload, bf16_capability)};
    }
  }
  throw InputError(
      cat(settings.locate("device"), ": expected auto, cpu, cuda or cuda:N; found ", quote(text), '.'));
}

}  // namespace

bool leaves_device_open(const Settings& settings) {
  const std::string& precision = settings.text("precision");
  return settings.text("device") == "auto" && (precision == "auto" || precision == "fp32") &&
         !settings.has("device-memory");
}

DeviceChoice choose_device(const Settings& settings, const Workload& workload) {
  DeviceChoice choice = choose_named(settings, workload);
  const std::string& precision = settings.text("precision");
  if (precision == "fp32") choice.precision = Precision::Fp32;
  if (precision == "bf16") choice.precision = Precision::Bf16;
  if (precision == "fp16") choice.precision = Precision::Fp16;
  if (precision == "int8") choice.precision = Precision::Int8;
  if (choice.back_end != nullptr && precision == "int8") {
    throw InputError(settings.locate("precision") + ": int8 is for the CPU. On a GPU use bf16 or fp16.");
  }
  if (choice.back_end != nullptr) return choice;

  Problems problems;
  if (choice.precision == Precision::Fp16) {
    problems.add(settings.locate("precision") + ": fp16 needs a GPU, and the device is the CPU.");
  }
  if (choice.precision == Precision::Bf16 && std::ranges::count(cpu_features(), "avx512_bf16") == 0) {
    problems.add(cat(settings.locate("precision"),
                     ": bf16 needs a GPU, or a CPU with AVX-512 BF16 or AMX. This is ", cpu_name(), '.'));
  }
  if (settings.has("device-memory")) {
    problems.add(cat(settings.locate("device-memory"), ": has no effect on the CPU. Use --memory."));
  }
  problems.raise();
  return choice;
}

std::string describe_gpus() {
  const NvidiaDriver& driver = NvidiaDriver::get();
  if (driver.gpus.empty()) return "none: " + driver.why_none;
  std::vector<std::string> lines;
  for (std::size_t index = 0; index < driver.gpus.size(); ++index) {
    const std::optional<std::string> why = objection_to_gpu(index);
    lines.push_back(
        cat("cuda:", index, " (", driver.gpus[index].describe(), ')', why ? " cannot be used: " + *why : ""));
  }
  return join(lines, "; ");
}

}  // namespace zoo
