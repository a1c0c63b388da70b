#include "models/transformer/sinusoids.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "models/ops/buckets.h"
#include "zoo/device.h"

namespace zoo::transformer {

at::Tensor Sinusoids::operator()(std::int64_t count, at::Device device) const {
  if (!device.is_cpu()) {
    const std::int64_t rows = ops::bucket_of(std::max<std::int64_t>(count, 128), 1);
    const std::scoped_lock lock(_mutex);
    if (!_uploaded.contains(rows)) _uploaded.emplace(rows, to_device((*this)(rows), device));
    return _uploaded.at(rows).narrow(0, 0, count);
  }
  const std::int64_t first = _is_fairseqs ? 2 : 0;
  const std::int64_t span = std::max<std::int64_t>(_width - first, 1);  // Of columns, for a factor of 10000.
  const at::Tensor rates =
      at::pow(10000.0, at::arange(0, _width, 2, at::kDouble) / -static_cast<double>(span));
  const at::Tensor angles = at::outer(at::arange(first, first + count, at::kDouble), rates);
  return at::cat({angles.sin(), angles.cos()}, 1).narrow(1, 0, _width).to(at::kFloat);
}

}  // namespace zoo::transformer
