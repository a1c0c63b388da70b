#pragma once

#include <torch/nn/module.h>

#include "models/tables/piecewise.h"
#include "models/tables/tabm.h"
#include "models/tabnet/tabnet.h"
#include "plugins/tabular/schema.h"
#include "plugins/tabular/settings.h"

namespace zoo::tabular {

/// TabNet or TabM behind any numeric embeddings, fitted to a schema. `features` is [rows, features].
class Network : public torch::nn::Module {
 public:
  /// It refers to `schema`.
  Network(const Settings& settings, const Schema& schema);

  /// The output is [members, rows, outputs], and only TabNet has an entropy.
  tabnet::Prediction forward(const at::Tensor& features) const;
  /// From that output, [rows, outputs] in double: the members' mean of each target's value or probabilities.
  at::Tensor estimates(const at::Tensor& output) const;

  /// [rows, columns] on the CPU: how much each column counts for each row, in no fixed unit.
  at::Tensor importances(const at::Tensor& features) const;

  at::Tensor reconstruction_loss(const at::Tensor& features, const at::Tensor& hidden) const {
    return _tabnet->reconstruction_loss(embed(features), hidden);
  }

  /// Null if it is TabM.
  const tabnet::TabNet* tabnet() const { return _tabnet.get(); }

 private:
  at::Tensor embed(const at::Tensor& features) const { return _numbers ? (*_numbers)(features) : features; }
  void make_tabnet(const ModelSettings& model, std::vector<std::vector<std::size_t>> groups,
                   const std::vector<tables::Feature>& features, const std::vector<std::int64_t>& columns,
                   std::int64_t outputs);
  at::Tensor attributions(const at::Tensor& features) const;

  const Schema& _schema;
  std::shared_ptr<tables::PiecewiseLinear> _numbers;
  std::shared_ptr<tabnet::TabNet> _tabnet;
  std::shared_ptr<tables::TabM> _tabm;
  std::vector<float> _typical_row;      // Medians, and unknown categories.
  std::vector<std::int64_t> _group_of;  // For each column, its group in TabNet's masks.
  std::vector<float> _share_of_group;
};

}  // namespace zoo::tabular
