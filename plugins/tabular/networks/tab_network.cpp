#include "plugins/tabular/networks/tab_network.h"

#include <ATen/ATen.h>
#include <torch/autograd.h>

#include <set>

#include "plugins/tabular/encoder.h"
#include "plugins/tabular/onnx/layers.h"

namespace zoo::tabular {
namespace {

/// Narrower for many columns, so that the first layer does not take all the time.
std::int64_t number_width(const ModelSettings& model, const Schema& schema) {
  const std::int64_t embedded =
      std::ranges::count_if(schema.columns, [](const Column& column) { return !column.knots.empty(); });
  const std::int64_t widest = model.network == NetworkKind::TabM ? 8 : 4;
  return model.number_width.value_or(
      std::clamp<std::int64_t>(512 / std::max<std::int64_t>(embedded, 1), 1, widest));
}

}  // namespace

TabNetwork::TabNetwork(const Settings& settings, const Schema& schema) : _schema(schema) {
  const auto model = read_settings<ModelSettings>(settings);
  const std::int64_t width = number_width(model, schema);
  std::vector<std::int64_t> bins;         // Of each feature of a row, once its texts are vectors.
  std::vector<tables::Feature> features;  // These two are for what follows the numbers' embeddings.
  std::vector<std::int64_t> columns;
  for (std::int64_t index = 0; const Column& column : schema.columns) {
    if (column.is_free_text()) {
      _texts.push_back({std::ssize(_typical_row), static_cast<std::int64_t>(column.slots),
                        register_module(cat("text", index),
                                        std::make_shared<tables::NgramBag>(column.rarities, text_width))});
      _typical_row.resize(_typical_row.size() + column.slots);
      bins.resize(bins.size() + text_width);
      features.resize(features.size() + text_width);
      columns.resize(features.size(), index++);
      continue;
    }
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
    _typical_row.resize(_typical_row.size() + column.feature_count() - 1);
    columns.resize(features.size(), index++);
  }
  if (features.empty()) return;  // Only another tool's predictions are scored.
  if (std::ranges::max(bins) > 0) {
    _numbers = register_module("numbers", std::make_shared<tables::PiecewiseLinear>(bins, width));
  }

  const std::int64_t outputs = schema.output_count();
  if (model.network == NetworkKind::TabM) {
    const tables::TabM::Config config{model.mlp.members, model.mlp.layers, model.mlp.width,
                                      model.mlp.dropout};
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

void TabNetwork::make_tabnet(const ModelSettings& model, std::vector<std::vector<std::size_t>> groups,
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

at::Tensor TabNetwork::embed(const at::Tensor& features) const {
  // The table learns as fast as a layer's weights, which are far smaller than a text's vector must be.
  constexpr double text_gain = 4;
  std::vector<at::Tensor> pieces;
  std::int64_t done = 0;
  for (const auto& [first, slots, bag] : _texts) {
    pieces.push_back(features.slice(1, std::exchange(done, first + slots), first));
    pieces.push_back((*bag)(features.narrow(1, first, slots)) * text_gain);
  }
  if (!pieces.empty()) pieces.push_back(features.slice(1, done));
  const at::Tensor dense = pieces.empty() ? features : at::cat(pieces, 1);
  return _numbers ? (*_numbers)(dense) : dense;
}

Network::Output TabNetwork::forward(const at::Tensor& features) const {
  if (_tabm) return {(*_tabm)(_tabm->embed(embed(features)))};
  const auto [output, entropy] = _tabnet->forward(embed(features));
  return {output.unsqueeze(0), entropy};
}

onnx::Value TabNetwork::trace(const onnx::Value& features) const {
  const onnx::Value embedded = _numbers ? onnx::trace(*_numbers, features) : features;
  return _tabm ? onnx::trace(*_tabm, embedded) : unsqueeze(onnx::trace(*_tabnet, embedded), 0);
}

at::Tensor TabNetwork::importances(const at::Tensor& features) const {
  if (_tabm) return attributions(features);
  return _tabnet->explain(embed(features)).to(at::kCPU, at::kFloat).index_select(1, at::tensor(_group_of)) *
         at::tensor(_share_of_group);
}

/// The gradient of the answer, times the inputs' distance from a typical row's.
at::Tensor TabNetwork::attributions(const at::Tensor& features) const {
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
