#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace at {
class Tensor;
}

namespace zoo {

/// A loss that `trainer.loss` can name.
struct Loss {
  enum class Kind : std::uint8_t {
    Regression,      ///< prediction [rows], target [rows]
    Classification,  ///< prediction [rows, classes] of logits, target [rows] of class numbers
  };

  std::string name;
  std::string summary;
  Kind kind = Kind::Regression;
  /// Gives [rows], which the task may weigh. A regression's target is standardised.
  std::function<at::Tensor(const at::Tensor& prediction, const at::Tensor& target)> of_rows;
  /// True if a row's loss depends on the other rows, as a correlation's does.
  bool couples_batch = false;
  /// True if the prediction is the logarithm of the mean. The target is then only scaled, to a mean of 1.
  bool has_log_link = false;
  double parameter = 0;  ///< A quantile's level, or Tweedie's power.
};

/// Squared error or cross-entropy.
const Loss& default_loss(Loss::Kind kind);

}  // namespace zoo
