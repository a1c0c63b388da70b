#include <ATen/ATen.h>

#include "core/metrics/built_in.h"

namespace zoo {
namespace {

at::Tensor squared_error(const at::Tensor& prediction, const at::Tensor& target) {
  return at::mse_loss(prediction, target, at::Reduction::Sum);
}

at::Tensor absolute_error(const at::Tensor& prediction, const at::Tensor& target) {
  return at::l1_loss(prediction, target, at::Reduction::Sum);
}

at::Tensor cross_entropy(const at::Tensor& logits, const at::Tensor& target) {
  return at::cross_entropy_loss(logits, target, {}, at::Reduction::Sum);
}

}  // namespace

const Loss& default_loss(Loss::Kind kind) {
  static const Loss regression{"mse", "Squared error.", Loss::Kind::Regression, squared_error};
  static const Loss classification{"cross_entropy", "Negative log probability of the right class.",
                                   Loss::Kind::Classification, cross_entropy};
  return kind == Loss::Kind::Regression ? regression : classification;
}

std::vector<Loss> built_in_losses() {
  return {default_loss(Loss::Kind::Classification),
          default_loss(Loss::Kind::Regression),
          {"mae", "Absolute error.", Loss::Kind::Regression, absolute_error}};
}

}  // namespace zoo
