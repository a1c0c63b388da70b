#include <ATen/ATen.h>

#include <algorithm>
#include <stdexcept>

#include "core/base/clock.h"
#include "core/check/conformance.h"

namespace zoo {

double run_self_test() {
  constexpr std::int64_t size = 768;
  const at::Tensor a = at::randn({size, size}).requires_grad_();
  const at::Tensor b = at::randn({size, size});
  a.mm(b).sum().backward();
  if (!at::allclose(a.grad(), b.sum(1).expand({size, size}), 1e-3, 1e-3)) {
    throw std::runtime_error("libtorch computed a wrong gradient for a matrix product");
  }

  double fastest = 1e9;
  for (int round = 0; round < 10; ++round) {
    const Stopwatch watch;
    b.mm(b);
    fastest = std::min(fastest, watch.seconds());
  }
  return 2e-9 * size * size * size / fastest;
}

}  // namespace zoo
