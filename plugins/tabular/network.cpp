#include "plugins/tabular/network.h"

#include <ATen/ATen.h>
#include <torch/autograd.h>

#include <set>

#include "plugins/tabular/encoder.h"

namespace zoo::tabular {
namespace {

/// Narrower for many columns, so that the first layer does not take all the time.
std::int64_t number_width(const ModelSettings& model, const Schema& schema) {
  const std::int64_t embedded =
      std::ranges::count_if(schema.columns, [](const Column& column) { return !column.knots.empty(); });
  const std::int64_t widest = model.is_tabm ? 8 : 4;
  return model.number_width.value_or(
      std::clamp<std::int64_t>(512 / std::max<std::int64_t>(embedded, 1), 1, widest));
}

}  // namespace

Network::Network(const Settings& settings, const Schema& schema) : _schema(schema) {
  const auto model = read_settings<ModelSettings>(settings);
  const std::int64_t width = number_width(model, schema);
  std::vector<std::int64_t> bins;         // Of each feature of a row.
  std::vector<tables::Feature> features;  // These two are for what follows the numbers' embeddings.
  std::vector<std::int64_t> columns;
  for (std::int64_t index = 0; const Column& column : schema.columns) {
    const bool is_embedded = !column.knots.empty();
    bins.push_back(is_embedded ? std::ssize(column.knots) - 1 : 0);
    _typical_row.push_back(is_embedded ? place_among(column.knots, column.centre) : 0);
    if (column.is_categorical()) {
      features.push_back(
          {std::ssize(column.categories) + 1, column.width > 0 ? column.width : model.category_width});
    } else {
      features.resize(features.size() + (is_embedded ? width : 1));
    }
    if (column.flags_missing) features.emplace_back();
    if (!column.edges.empty()) features.push_back({std::ssize(column.edges) + 2, model.category_width});
    bins.resize(bins.size() + column.feature_count() - 1);
    _typical_row.resize(bins.size());
    columns.resize(features.size(), index++);
  }
  if (features.empty()) return;  // Only another tool's predictions are scored.
  if (std::ranges::max(bins) > 0) {
    _numbers = register_module("numbers", std::make_shared<tables::PiecewiseLinear>(bins, width));
  }

  std::int64_t outputs = 0;
  for (const Target& target : schema.targets) outputs += target.width();
  if (model.is_tabm) {
    const tables::TabM::Config config{model.tabm.members, model.tabm.layers, model.tabm.width,
                                      model.tabm.dropout};
    _tabm = register_module("model", std::make_shared<tables::TabM>(config, features, columns, outputs));
  } else {
    make_tabnet(model,
                column_groups(model.grouped_features, settings.locate("model.grouped_features"),
                              schema.column_names()),
                features, columns, outputs);
  }
  // Training never sees the unknown category, so it starts, and stays, in the middle of the others.
  for (const at::Tensor& table : _tabnet ? _tabnet->embeddings() : _tabm->embeddings()) {
    if (table.defined()) table.detach()[0].zero_();
  }
}

void Network::make_tabnet(const ModelSettings& model, std::vector<std::vector<std::size_t>> groups,
                          const std::vector<tables::Feature>& features,
                          const std::vector<std::int64_t>& columns, std::int64_t outputs) {
  // The user's groups, and then each other column with all its features.
  std::set<std::size_t> grouped;
  for (const auto& group : groups) grouped.insert(group.begin(), group.end());
  for (std::size_t column = 0; column < _schema.columns.size(); ++column) {
    if (!grouped.contains(column)) groups.push_back({column});
  }
  _group_of.resize(_schema.columns.size());
  _share_of_group.resize(_schema.columns.size());
  std::vector<std::vector<std::size_t>> features_by_group(groups.size());
  for (std::int64_t group = 0; group < std::ssize(groups); ++group) {
    for (const std::size_t column : groups[group]) {
      _group_of[column] = group;
      _share_of_group[column] = 1 / static_cast<float>(groups[group].size());
    }
  }
  for (std::size_t feature = 0; feature < features.size(); ++feature) {
    features_by_group[_group_of[columns[feature]]].push_back(feature);
  }
  _tabnet = register_module(
      "model", std::make_shared<tabnet::TabNet>(model.tabnet, features, features_by_group, outputs));
  if (model.pretraining_ratio) _tabnet->add_decoder(model.shared_decoder_layers, model.own_decoder_layers);
}

tabnet::Prediction Network::forward(const at::Tensor& features) const {
  if (_tabm) return {(*_tabm)(_tabm->embed(embed(features)))};
  const auto [output, entropy] = _tabnet->forward(embed(features));
  return {output.unsqueeze(0), entropy};
}

at::Tensor Network::estimates(const at::Tensor& output) const {
  std::vector<at::Tensor> parts;
  parts.reserve(_schema.targets.size());
  for (std::int64_t first = 0; const Target& target : _schema.targets) {
    const at::Tensor own = output.narrow(2, std::exchange(first, first + target.width()), target.width());
    parts.push_back(target.has_classes() ? own.softmax(2, at::kFloat).mean(0).to(at::kDouble)
                                         : (own.to(at::kDouble).mean(0) * target.scale) + target.centre);
  }
  if (parts.empty()) return output[0].to(at::kDouble);
  return parts.size() == 1 ? parts[0] : at::cat(parts, 1);
}

at::Tensor Network::importances(const at::Tensor& features) const {
  if (_tabm) return attributions(features);
  return _tabnet->explain(embed(features)).to(at::kCPU, at::kFloat).index_select(1, at::tensor(_group_of)) *
         at::tensor(_share_of_group);
}

/// The gradient of the answer, times the inputs' distance from a typical row's.
at::Tensor Network::attributions(const at::Tensor& features) const {
  const at::Tensor typical =
      _tabm->embed(embed(to_device(at::tensor(_typical_row).unsqueeze(0), features.device())));
  const at::Tensor inputs = _tabm->embed(embed(features)).detach().requires_grad_();
  at::Tensor gradient;
  {
    const at::AutoGradMode with_gradients(true);
    const at::Tensor output = (*_tabm)(inputs).mean(0);
    at::Tensor answers = at::zeros({}, output.options());
    for (std::int64_t first = 0; const Target& target : _schema.targets) {
      const at::Tensor own = output.narrow(1, std::exchange(first, first + target.width()), target.width());
      answers = answers + (target.has_classes() ? own.amax(1) - own.mean(1) : own).sum();
    }
    gradient = torch::autograd::grad({answers}, {inputs})[0];
  }
  const at::Tensor parts = (gradient * (inputs - typical)).to(at::kCPU, at::kFloat);
  return at::zeros({features.size(0), std::ssize(_schema.columns)})
      .index_add_(1, at::tensor(_tabm->input_columns()), parts)
      .abs_();
}

}  // namespace zoo::tabular
