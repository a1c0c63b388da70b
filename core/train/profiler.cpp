#include "core/train/profiler.h"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/profiler_kineto.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/base/format.h"
#include "core/device/device.h"
#include "zoo/log.h"
#include "zoo/text.h"

namespace zoo {
namespace {

namespace kineto = torch::autograd::profiler;

constexpr std::int64_t steps_passed_over = 10;
constexpr std::int64_t steps_traced = 10;
constexpr std::size_t lines_shown = 12;
constexpr std::size_t longest_name = 70;

struct Spent {
  double milliseconds = 0;
  double calls = 0;
};

/// libtorch names the backward pass of one of our operators by its whole C++ type.
std::string readable(const std::string& name) {
  if (!name.starts_with("torch::autograd::CppNode<")) return shorten(name, longest_name);
  const std::size_t begin = name.rfind(':') + 1;
  return name.substr(begin, name.size() - 1 - begin) + "Backward";
}

/// The costliest first, for each step.
std::string table_of(const char* title, const std::map<std::string, Spent>& spent, double steps) {
  if (spent.empty()) return "";
  std::vector<std::pair<std::string, Spent>> ranked(spent.begin(), spent.end());
  std::ranges::sort(ranked, std::greater(), [](const auto& one) { return one.second.milliseconds; });
  ranked.resize(std::min(ranked.size(), lines_shown));
  std::vector<std::vector<std::string>> rows{{title, "ms a step", "calls"}};
  for (const auto& [name, total] : ranked) {
    rows.push_back({readable(name), format_number(total.milliseconds / steps),
                    with_commas(std::llround(total.calls / steps))});
  }
  return format_table(rows, "  ");
}

/// A GPU may still be at work on the steps that were queued.
void wait_for_device() {
  at::zeros({}, compute_device()).item<float>();
}

}  // namespace

Profiler::~Profiler() {  // NOLINT(bugprone-exception-escape): it throws only if nothing is being traced.
  if (_is_tracing) kineto::disableProfiler();
}

void Profiler::before_step() {
  if (_steps == steps_passed_over + steps_traced) report();
  if (_steps++ != steps_passed_over) return;
  wait_for_device();
  const kineto::ProfilerConfig config(kineto::ProfilerState::KINETO);
  std::set activities{kineto::ActivityType::CPU};
  if (compute_device().is_cuda()) activities.insert(kineto::ActivityType::CUDA);
  kineto::prepareProfiler(config, activities);
  kineto::enableProfiler(config, activities);
  _is_tracing = true;
}

void Profiler::finish() {
  if (_is_tracing) report();
  if (_steps > steps_passed_over) return;
  warn("--profile: nothing was traced, since it passes over the first ", steps_passed_over, " steps.");
}

void Profiler::report() {
  wait_for_device();
  _is_tracing = false;
  const std::unique_ptr<kineto::ProfilerResult> result = kineto::disableProfiler();
  result->save(_file);

  std::map<std::string, Spent> ranges;
  std::map<std::string, Spent> operators;
  std::map<std::string, Spent> kernels;
  for (const kineto::KinetoEvent& event : result->events()) {
    const bool is_range = event.scope() == static_cast<std::uint8_t>(at::RecordScope::USER_SCOPE);
    const bool is_on_host = event.deviceType() == c10::kCPU;
    if (event.name().starts_with("autograd::")) continue;  // Each holds one operator of the same name.
    std::map<std::string, Spent>& on_host = is_range ? ranges : operators;
    Spent& spent = (is_on_host ? on_host : kernels)[event.name()];
    spent.milliseconds += 1e-6 * static_cast<double>(event.durationNs());
    ++spent.calls;
  }
  // A range shows on the GPU too, around its kernels.
  std::erase_if(kernels, [&](const auto& kernel) { return ranges.contains(kernel.first); });
  if (compute_device().is_cuda() && kernels.empty()) {
    warn("--profile: no kernel on the GPU could be traced. KINETO_LOG_LEVEL=1 shows why.");
  }
  const std::int64_t steps = _steps - steps_passed_over;
  const auto count = static_cast<double>(steps);
  inform("Profile of ", count_of(steps, "step"), "; a time holds those of what it calls:\n",
         table_of("range on the host", ranges, count), table_of("operator on the host", operators, count),
         table_of("kernel on the GPU", kernels, count), "Open ", _file.native(),
         " in Perfetto for the rest.");
}

}  // namespace zoo
