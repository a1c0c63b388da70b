#include "models/tables/piecewise.h"

#include <ATen/ATen.h>

#include <algorithm>

namespace zoo::tables {

PiecewiseLinear::PiecewiseLinear(const std::vector<std::int64_t>& bins, std::int64_t width) {
  std::vector<std::int64_t> binned;
  std::vector<std::int64_t> order;
  for (std::int64_t feature = 0; feature < std::ssize(bins); ++feature) {
    if (bins[feature] == 0) {
      order.push_back(feature);
      continue;
    }
    for (std::int64_t i = 0; i < width; ++i) {
      order.push_back(std::ssize(bins) + (std::ssize(binned) * width) + i);
    }
    binned.push_back(feature);
  }
  const std::int64_t count = std::ssize(binned);
  const std::int64_t knots = std::ranges::max(bins) + 1;
  const at::Tensor sizes = at::tensor(bins).index_select(0, at::tensor(binned)).to(at::kFloat);
  _binned = ops::Constant(at::tensor(binned));
  _last_bins = ops::Constant(sizes - 1);
  _first_knots = ops::Constant(at::arange(count) * knots);
  _standard = ops::Constant((((at::arange(knots) / sizes.unsqueeze(1)) - 0.5) * std::sqrt(12)).unsqueeze(2));
  _order = ops::Constant(at::tensor(order));

  const double bound = 1 / std::sqrt(width);
  _slopes = register_parameter("slopes", at::empty({count, 1, width}).uniform_(-bound, bound));
  _offsets = register_parameter("offsets", at::empty({count, 1, width}).uniform_(-bound, bound));
  _steps = register_parameter("steps", at::zeros({count, knots, width}));
}

PiecewiseLinear::Lines PiecewiseLinear::lines() const {
  const at::Device device = _steps.device();
  return {_binned.on(device), _last_bins.on(device), _first_knots.on(device), _order.on(device),
          (_steps.cumsum(1) + at::addcmul(_offsets, _standard.on(device), _slopes)).flatten(0, 1)};
}

at::Tensor PiecewiseLinear::operator()(const at::Tensor& features) const {
  // With the value at every knot at hand, a number needs only its two neighbours.
  const auto [binned, last_bins, first_knots, order, at_knots] = lines();
  const at::Tensor places = features.index_select(1, binned);
  const at::Tensor bin = places.floor().clamp_min(0).minimum(last_bins);
  const at::Tensor left = (bin.to(at::kLong) + first_knots).flatten();
  const at::Tensor embedded = at::lerp(at_knots.index_select(0, left), at_knots.index_select(0, left + 1),
                                       (places - bin).view({-1, 1}));
  return at::cat({features, embedded.view({features.size(0), -1})}, 1).index_select(1, order);
}

}  // namespace zoo::tables
