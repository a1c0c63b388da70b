#pragma once

#include <vector>

#include "core/train/weights.h"

namespace zoo {

/// Muon (Jordan and others, 2024): momentum, with each matrix's update made nearly orthogonal. Updates are
/// scaled to the size of Adam's (Liu and others, 2025), so that one rate serves both.
class Muon {
 public:
  /// It serves the first `Weights::transform_count` members. `velocity` is laid out like the weights.
  Muon(const Weights& weights, const at::Tensor& velocity, double momentum);

  void update(double learning_rate);

 private:
  /// Matrices of one shape, each viewed with its shorter side first.
  struct Group {
    std::vector<at::Tensor> values;
    std::vector<at::Tensor> gradients;
  };

  at::Tensor _gradient;
  at::Tensor _velocity;
  double _momentum;
  std::vector<Group> _groups;
};

}  // namespace zoo
