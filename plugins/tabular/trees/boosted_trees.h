#pragma once

#include "models/tables/forest.h"
#include "plugins/tabular/networks/network.h"
#include "plugins/tabular/objective.h"
#include "plugins/tabular/trees/tree_inputs.h"
#include "zoo/task.h"

namespace zoo::tabular {

/// Gradient-boosted trees. LightGBM grows them, and predicting does without it.
class BoostedTrees : public Network {
 public:
  /// It refers to `schema`.
  BoostedTrees(const TreeSettings& settings, const Schema& schema);

  Output forward(const at::Tensor& features) const override;
  onnx::Value trace(const onnx::Value& features) const override;

  std::unique_ptr<Grower> grower(const Dataset& dataset, std::span<const ExampleId> examples,
                                 const Objective& objective);

  /// Throws an InputError if stored trees do not fit the schema.
  void require_sound() const;

 private:
  class Growing;

  struct Sums {
    std::int64_t trees = 0;
    at::Tensor values;  // [rows, outputs]
  };

  Sums first_sums(std::int64_t rows) const;

  TreeSettings _settings;
  const Schema& _schema;
  std::shared_ptr<TreeInputs> _inputs;
  std::shared_ptr<tables::Forest> _forest;
  /// While it grows, validation asks for the same batches again and again, and only the new trees are walked.
  std::map<std::size_t, Sums>* _validated = nullptr;
};

}  // namespace zoo::tabular
