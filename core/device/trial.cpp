#include <ATen/ATen.h>

#include <algorithm>
#include <new>

#include "core/device/device.h"
#include "zoo/kernels.h"
#include "zoo/log.h"

namespace zoo {

bool passes_trial(std::string_view kernel, std::string_view successor, const std::function<bool()>& agrees) {
  std::string fault = "its results differ from the plain ones";
  const std::function<void()> rewind = compute_device().is_cpu() ? [] {} : device().mark_random_numbers();
  try {
    if (agrees()) fault.clear();
  } catch (const c10::OutOfMemoryError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    fault = error.what();
  }
  rewind();
  if (fault.empty()) return true;
  warn(kernel, " failed its trial, so ", successor, " takes over: ", fault.substr(0, fault.find('\n')), '.');
  return false;
}

bool agree(const std::vector<at::Tensor>& found, const std::vector<at::Tensor>& expected,
           at::ScalarType type) {
  const double allowed_error = c10::isReducedFloatingType(type) ? 3e-2 : 1e-3;
  return std::ranges::equal(found, expected, [&](const at::Tensor& one, const at::Tensor& other) {
    if (!one.defined() || !other.defined()) return one.defined() == other.defined();
    if (one.sizes() != other.sizes() || one.numel() == 0) return one.sizes() == other.sizes();
    const at::Tensor exact = other.to(at::kFloat);
    const at::Tensor gap = at::where(one == other, 0, one.to(at::kFloat) - exact).abs_().max();
    return gap.le(allowed_error * exact.nan_to_num(0, 0, 0).abs_().max()).item<bool>();
  });
}

}  // namespace zoo
