#pragma once

#include "models/tables/bags.h"
#include "models/tables/piecewise.h"
#include "models/tables/tabm.h"
#include "models/tabnet/tabnet.h"
#include "plugins/tabular/networks/network.h"

namespace zoo::tabular {

/// TabNet or TabM behind any embeddings of numbers and texts.
class TabNetwork : public Network {
 public:
  /// It refers to `schema`.
  TabNetwork(const Settings& settings, const Schema& schema);

  Output forward(const at::Tensor& features) const override;
  onnx::Value trace(const onnx::Value& features) const override;

  /// [rows, columns] on the CPU: how much each column counts for each row, in no fixed unit.
  at::Tensor importances(const at::Tensor& features) const;

  at::Tensor reconstruction_loss(const at::Tensor& features, const at::Tensor& hidden) const {
    return _tabnet->reconstruction_loss(embed(features), hidden);
  }

  /// Null if it is TabM.
  const tabnet::TabNet* tabnet() const { return _tabnet.get(); }

 private:
  at::Tensor embed(const at::Tensor& features) const;
  void make_tabnet(const ModelSettings& model, std::vector<std::vector<std::size_t>> groups,
                   const std::vector<tables::Feature>& features, const std::vector<std::int64_t>& columns,
                   std::int64_t outputs);
  at::Tensor attributions(const at::Tensor& features) const;

  struct Text {
    std::int64_t first;
    std::int64_t slots;
    std::shared_ptr<tables::NgramBag> bag;
  };

  const Schema& _schema;
  std::vector<Text> _texts;
  std::shared_ptr<tables::PiecewiseLinear> _numbers;
  std::shared_ptr<tabnet::TabNet> _tabnet;
  std::shared_ptr<tables::TabM> _tabm;
  std::vector<float> _typical_row;      // Medians, and unknown categories.
  std::vector<std::int64_t> _group_of;  // For each column, its group in TabNet's masks.
  std::vector<float> _share_of_group;
};

}  // namespace zoo::tabular
