#pragma once

#include <string>
#include <vector>

#include "core/train/health.h"
#include "zoo/task.h"

namespace zoo {

/// An update's numbers, kept in one tensor on the device, so that they reach the host in one copy at its end.
class StepFigures {
 public:
  StepFigures();

  void clear() const;
  /// Adds a piece's term, which is divided by `count`.
  void add(const LossTerm& term, double count, bool is_only_term);

  /// The loss and its terms, which ranks sum.
  const at::Tensor& losses() const { return _losses; }
  const at::Tensor& loss() const { return _slots[Loss]; }
  const at::Tensor& gradient_norm() const { return _slots[GradientNorm]; }
  const at::Tensor& loss_scale() const { return _slots[LossScale]; }
  const at::Tensor& movement() const { return _slots[Movement]; }

  const at::Tensor& all() const { return _all; }
  /// From a copy of `all` on the CPU. An update is discarded from `skip_norm` on.
  StepResult read(const at::Tensor& copy, double skip_norm, bool has_movement) const;

 private:
  enum Slot : std::uint8_t { GradientNorm, LossScale, Movement, Loss, FirstTerm };
  static constexpr std::size_t slot_count = 20;

  at::Tensor _all;
  at::Tensor _losses;
  std::vector<at::Tensor> _slots;
  std::vector<std::string> _terms;
};

}  // namespace zoo
