#pragma once

#include <ATen/ATen.h>

namespace zoo {

/// Whether an update is applied, in a form that a GPU acts on without the host waiting to learn it.
class Gate {
 public:
  /// Open.
  Gate() = default;
  /// `is_open` is a boolean on the device. The gradient is yet to be divided by `divisor`, if that is given.
  explicit Gate(const at::Tensor& is_open, std::optional<at::Tensor> divisor = {})
      : _opening(is_open.to(at::kFloat)), _divisor(std::move(divisor)) {}

  /// Divides the gradient, or makes it zero if the gate is shut. A fused optimiser needs only the last two.
  void let_through(const at::Tensor& gradient) const {
    if (_divisor) gradient.div_(*_divisor);
    if (_opening.defined()) gradient.masked_fill_(_opening == 0, 0);
  }

  /// target += factor * source, if it is open. The source must be finite.
  void add(const at::Tensor& target, const at::Tensor& source, double factor = 1) const {
    _opening.defined() ? target.addcmul_(source, _opening, factor) : target.add_(source, factor);
  }

  void lerp(const at::Tensor& target, const at::Tensor& source, double weight) const {
    _opening.defined() ? target.lerp_(source, _opening * weight) : target.lerp_(source, weight);
  }

  /// 1 if it is shut, as libtorch's fused optimisers take it.
  std::optional<at::Tensor> found_inf() const {
    return _opening.defined() ? std::optional(1 - _opening) : std::nullopt;
  }
  const std::optional<at::Tensor>& divisor() const { return _divisor; }

 private:
  at::Tensor _opening;  // 1 or 0
  std::optional<at::Tensor> _divisor;
};

}  // namespace zoo
