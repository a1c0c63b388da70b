#pragma once

#include <unordered_map>

#include "core/train/weights.h"

namespace zoo {

/// A network's weights in the half precision of a GPU's products. One operator rounds them all for an update,
/// where each pass would round each again.
class RoundedWeights {
 public:
  /// It refers to `weights`, which are those of `network`.
  RoundedWeights(const torch::nn::Module& network, const Weights& weights, at::ScalarType type);

  /// For when the weights have changed.
  void refresh() const { _flat.copy_(_exact); }

  /// While it lives, this thread's `rounded_weight` gives these copies. They may be null.
  class Use {
   public:
    explicit Use(RoundedWeights* copies);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();
  };

  /// Undefined unless it is one of the network's.
  at::Tensor find(const at::Tensor& weight);

 private:
  at::Tensor _exact;
  at::Tensor _flat;
  std::unordered_map<const void*, at::Tensor> _copies;  // A frozen weight's is made when it is first needed.
};

}  // namespace zoo
