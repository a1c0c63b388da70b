#pragma once

#include "models/tables/forest.h"
#include "plugins/tabular/schema.h"
#include "plugins/tabular/settings.h"
#include "plugins/tabular/trees/library.h"

namespace zoo::tabular {

/// Grows the trees of one target with LightGBM. It keeps nothing from one call to the next, so a resumed run
/// grows the same trees.
class Booster {
 public:
  static constexpr int rounds_per_step = 10;

  /// `inputs` is [rows, features], and the other two [rows]. `weights` may be undefined.
  Booster(const TreeSettings& settings, const Loss& loss, const Target& target, const at::Tensor& inputs,
          const at::Tensor& labels, const at::Tensor& weights);

  /// The next trees for a model that now gives `scores` [rows, the target's width].
  std::vector<tables::Forest::Tree> next_trees(const at::Tensor& scores, std::uint64_t seed,
                                               double learning_rate);

 private:
  std::string _parameters;
  std::int64_t _width;
  std::unique_ptr<BinnedRows> _rows;
};

}  // namespace zoo::tabular
