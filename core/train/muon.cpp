#include "core/train/muon.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>

namespace zoo {
namespace {

/// Bounds the memory that one batched product takes.
constexpr std::int64_t max_group_values = std::int64_t{1} << 21U;

/// Moves the singular values of each [rows, columns] matrix near 1, by the quintic Newton-Schulz iteration.
at::Tensor orthogonalise(at::Tensor x) {
  x.div_(at::linalg_vector_norm(x, 2, {1, 2}, /*keepdim=*/true).clamp_min_(1e-12));
  for (int round = 0; round < 5; ++round) {
    const at::Tensor gram = x.bmm(x.mT());
    x = at::baddbmm(x, at::baddbmm(gram, gram, gram, -4.775, 2.0315), x, 3.4445);
  }
  return x;
}

}  // namespace

Muon::Muon(const Weights& weights, const at::Tensor& velocity, double momentum)
    : _gradient(weights.gradient().narrow(0, 0, weights.trainable().offset(weights.transform_count()))),
      _velocity(velocity.narrow(0, 0, _gradient.numel())),
      _momentum(momentum) {
  for (std::size_t i = 0; i < weights.transform_count(); ++i) {
    const auto as_wide = [&](const at::Tensor& buffer) {
      const at::Tensor matrix = weights.trainable().part(buffer, i).flatten(1);
      return matrix.size(0) > matrix.size(1) ? matrix.t() : matrix;
    };
    const at::Tensor values = as_wide(weights.trainable().flat());
    auto group = std::ranges::find_if(_groups, [&](const Group& other) {
      return other.values[0].sizes() == values.sizes() &&
             std::ssize(other.values) * values.numel() < max_group_values;
    });
    if (group == _groups.end()) group = _groups.emplace(group);
    group->values.push_back(values);
    group->gradients.push_back(as_wide(weights.gradient()));
  }
}

void Muon::update(double learning_rate) {
  at::add_out(_velocity, _gradient, _velocity, _momentum);
  _gradient.add_(_velocity, _momentum);  // Nesterov's look ahead.
  for (const Group& group : _groups) {
    const at::Tensor directions = orthogonalise(at::stack(group.gradients));
    const double step = 0.2 * std::sqrt(directions.size(2)) * learning_rate;
    for (std::int64_t i = 0; i < directions.size(0); ++i) group.values[i].add_(directions[i], -step);
  }
}

}  // namespace zoo
