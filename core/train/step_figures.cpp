#include "core/train/step_figures.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>

#include "zoo/device.h"

namespace zoo {

StepFigures::StepFigures()
    : _all(at::zeros({slot_count}, compute_device())), _losses(_all.slice(0, Loss)), _slots(_all.unbind()) {}

void StepFigures::clear() const {
  _all.zero_();
}

void StepFigures::add(const LossTerm& term, double count, bool is_only_term) {
  const at::Tensor sum = term.sum.detach().squeeze();
  loss().add_(sum, term.weight / count);
  if (is_only_term) return;
  const std::size_t index = std::ranges::find(_terms, term.name) - _terms.begin();
  if (FirstTerm + index == slot_count) return;  // It still counts in the loss.
  if (index == _terms.size()) _terms.push_back(term.name);
  _slots[FirstTerm + index].add_(sum, 1 / count);
}

StepResult StepFigures::read(const at::Tensor& copy, double skip_norm, bool has_movement) const {
  using Outcome = StepResult::Outcome;
  const float* values = copy.const_data_ptr<float>();
  StepResult result{.gradient_norm = values[GradientNorm]};
  result.loss.add("loss", values[Loss]);
  for (std::size_t i = 0; i < _terms.size(); ++i) result.loss.add("loss/" + _terms[i], values[FirstTerm + i]);

  if (!std::isfinite(values[Loss])) {
    result.outcome = Outcome::LossNotFinite;
  } else if (!std::isfinite(values[GradientNorm])) {
    result.outcome = values[LossScale] > 1 ? Outcome::ScaleTooLarge : Outcome::GradientNotFinite;
  } else if (values[GradientNorm] >= static_cast<float>(skip_norm)) {
    result.outcome = Outcome::GradientTooLarge;
  } else if (has_movement) {
    result.movement = values[Movement];
  }
  return result;
}

}  // namespace zoo
