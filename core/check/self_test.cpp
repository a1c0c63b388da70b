#include <ATen/ATen.h>

#include <algorithm>
#include <stdexcept>

#include "core/base/clock.h"
#include "core/check/conformance.h"
#include "zoo/device.h"

namespace zoo {

double run_self_test() {
  const std::int64_t size = compute_device().is_cuda() ? 4096 : 768;
  const at::Tensor a = to_device(at::randn({size, size})).requires_grad_();
  const at::Tensor b = to_device(at::randn({size, size}));
  a.mm(b).sum().backward();
  if (!at::allclose(a.grad(), b.sum(1).expand({size, size}), 1e-3, 1e-2)) {
    throw std::runtime_error("libtorch computed a wrong gradient for a matrix product");
  }

  double fastest = 1e9;
  for (int round = 0; round < 10; ++round) {
    const Stopwatch watch;
    b.mm(b)[0][0].item<float>();  // Waits for a GPU.
    fastest = std::min(fastest, watch.seconds());
  }
  return 2e-9 * static_cast<double>(size * size * size) / fastest;
}

}  // namespace zoo
