#include <ATen/ATen.h>

#include <map>
#include <mutex>

#include "core/metrics/built_in.h"

namespace zoo {
namespace {

at::Tensor squared_error(const at::Tensor& prediction, const at::Tensor& target) {
  return at::mse_loss(prediction, target, at::Reduction::None);
}

at::Tensor absolute_error(const at::Tensor& prediction, const at::Tensor& target) {
  return at::l1_loss(prediction, target, at::Reduction::None);
}

at::Tensor huber(const at::Tensor& prediction, const at::Tensor& target) {
  return at::huber_loss(prediction, target, at::Reduction::None, /*delta=*/1);
}

/// Half the squared distance of the standard scores, whose mean is 1 - r.
at::Tensor lack_of_correlation(const at::Tensor& prediction, const at::Tensor& target) {
  const auto standard = [](const at::Tensor& values) {
    const at::Tensor centred = values - values.mean();
    return centred * (centred.square().mean() + 1e-12).rsqrt();
  };
  return (standard(prediction) - standard(target)).square() / 2;
}

at::Tensor cross_entropy(const at::Tensor& logits, const at::Tensor& target) {
  return at::cross_entropy_loss(logits, target, {}, at::Reduction::None);
}

/// Half the deviance, as the next: 0 for a perfect prediction.
at::Tensor poisson(const at::Tensor& log_mean, const at::Tensor& target) {
  return log_mean.exp() - (target * (log_mean + 1)) + at::xlogy(target, target);
}

Loss tweedie(double power) {
  const auto of_rows = [power](const at::Tensor& log_mean, const at::Tensor& target) {
    return ((log_mean * (2 - power)).exp() / (2 - power)) -
           (target * (log_mean * (1 - power)).exp() / (1 - power)) +
           (target.pow(2 - power) / ((1 - power) * (2 - power)));
  };
  return {.name = "tweedie",
          .summary = "Tweedie's deviance, for amounts that are often 0. See trainer.tweedie_power.",
          .of_rows = of_rows,
          .has_log_link = true,
          .parameter = power};
}

Loss quantile(double level) {
  const auto of_rows = [level](const at::Tensor& prediction, const at::Tensor& target) {
    const at::Tensor shortfall = target - prediction;
    return at::maximum(shortfall * level, shortfall * (level - 1));
  };
  return {.name = "quantile",
          .summary = "The pinball loss, whose best prediction is a quantile. See trainer.quantile.",
          .of_rows = of_rows,
          .parameter = level};
}

}  // namespace

const Loss* with_parameter(const Loss* loss, const Settings& settings) {
  const bool is_quantile = loss->name == "quantile";
  if (!is_quantile && loss->name != "tweedie") return loss;
  const double value = settings.real(is_quantile ? "trainer.quantile" : "trainer.tweedie_power");
  // Tasks refer to their loss for as long as they live.
  static std::mutex mutex;
  static std::map<std::pair<bool, double>, Loss> made;
  const std::scoped_lock lock(mutex);
  return &made.try_emplace({is_quantile, value}, is_quantile ? quantile(value) : tweedie(value))
              .first->second;
}

const Loss& default_loss(Loss::Kind kind) {
  static const Loss regression{"mse", "Squared error.", Loss::Kind::Regression, squared_error};
  static const Loss classification{"cross_entropy", "Negative log probability of the right class.",
                                   Loss::Kind::Classification, cross_entropy};
  return kind == Loss::Kind::Regression ? regression : classification;
}

std::vector<Loss> built_in_losses() {
  return {default_loss(Loss::Kind::Classification),
          default_loss(Loss::Kind::Regression),
          {"mae", "Absolute error.", Loss::Kind::Regression, absolute_error},
          {"huber", "Squared error within one standard deviation of the target, and absolute beyond.",
           Loss::Kind::Regression, huber},
          {"correlation", "One less Pearson's correlation over the batch.", Loss::Kind::Regression,
           lack_of_correlation, true},
          {.name = "poisson",
           .summary = "Poisson's deviance, for counts.",
           .of_rows = poisson,
           .has_log_link = true},
          tweedie(1.5),
          quantile(0.5)};
}

}  // namespace zoo
