#include "plugins/tabular/task.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <set>

#include "models/tabnet/tabnet.h"
#include "plugins/tabular/dataset.h"
#include "plugins/tabular/predictor.h"
#include "plugins/tabular/settings.h"
#include "zoo/device.h"
#include "zoo/task.h"

namespace zoo::tabular {
namespace {

tabnet::Config read_config(const Settings& settings) {
  const auto size = [&](const char* key) { return static_cast<std::size_t>(settings.integer(key)); };
  return {
      .n_d = size("model.n_d"),
      .n_a = size("model.n_a"),
      .n_steps = size("model.n_steps"),
      .n_shared = size("model.n_shared"),
      .n_independent = size("model.n_independent"),
      .virtual_batch_size = size("model.virtual_batch_size"),
      .gamma = static_cast<float>(settings.real("model.gamma")),
      .momentum = static_cast<float>(settings.real("model.momentum")),
      .mask = settings.text("model.mask_type") == "entmax" ? tabnet::Mask::Entmax : tabnet::Mask::Sparsemax};
}

/// The user's groups, and each other column that has several features, as lists of features.
std::vector<std::vector<std::size_t>> group_features(const Settings& settings, const Schema& schema) {
  std::vector<std::vector<std::size_t>> groups = column_groups(settings, schema.column_names());
  std::set<std::size_t> grouped;
  for (const auto& group : groups) grouped.insert(group.begin(), group.end());
  std::vector<std::size_t> first_feature{0};
  for (std::size_t column = 0; column < schema.columns.size(); ++column) {
    const std::size_t count = schema.columns[column].feature_count();
    first_feature.push_back(first_feature.back() + count);
    if (count > 1 && !grouped.contains(column)) groups.push_back({column});
  }
  for (std::vector<std::size_t>& group : groups) {
    for (const std::size_t column : std::exchange(group, {})) {
      for (std::size_t i = first_feature[column]; i < first_feature[column + 1]; ++i) group.push_back(i);
    }
  }
  return groups;
}

std::shared_ptr<tabnet::TabNet> make_network(const Settings& settings, const Schema& schema) {
  std::vector<tabnet::Feature> features;
  const std::int64_t width = settings.integer("model.cat_emb_dim");
  for (const Column& column : schema.columns) {
    features.push_back(column.is_categorical() ? tabnet::Feature{std::ssize(column.categories) + 1, width}
                                               : tabnet::Feature());
    if (column.flags_missing) features.emplace_back();
    if (!column.edges.empty()) features.push_back({std::ssize(column.edges) + 2, width});
  }
  auto network =
      std::make_shared<tabnet::TabNet>(read_config(settings), features, group_features(settings, schema),
                                       std::max<std::int64_t>(std::ssize(schema.target.categories), 1));
  // Training never sees the unknown category, so it starts, and stays, in the middle of the others.
  for (const at::Tensor& table : network->embeddings()) {
    if (table.defined()) table.detach()[0].zero_();
  }
  return network;
}

class TabularTask : public Task {
 public:
  TabularTask(const Context& context, Schema schema)
      : _schema(std::move(schema)),
        _hints(table_hints(context.settings)),
        _cache_dir(context.cache_dir),
        _loss(context.loss != nullptr ? *context.loss
                                      : default_loss(_schema.is_regression() ? Loss::Kind::Regression
                                                                             : Loss::Kind::Classification)),
        _sparsity_weight(context.settings.real("model.lambda_sparse")),
        _ghost_rows(context.settings.integer("model.virtual_batch_size")),
        _tabnet(_root.register_module("model", make_network(context.settings, _schema))) {}

  torch::nn::Module& network() override { return _root; }

  TaskTraits traits() const override {
    if (_schema.is_regression()) {
      return {.outputs = {"target", "prediction"},
              .metrics = {"rmse", "mae", "r2", "pearson", "spearman"},
              .baseline = "always answering the mean",
              .smallest_piece = _ghost_rows,
              .is_replayable = true};
    }
    const std::size_t commonest =
        std::ranges::max_element(_schema.class_shares) - _schema.class_shares.begin();
    std::vector<std::string> metrics{"accuracy", "auc", "logloss", "f1"};
    // Its memory grows with the number of classes.
    if (_schema.class_shares.size() > 2) std::erase(metrics, "auc");
    return {.outputs = {"label", "probabilities"},
            .metrics = metrics,
            .baseline = "always answering " + quote(_schema.target.categories[commonest]),
            .smallest_piece = _ghost_rows,
            .is_replayable = true};
  }

  std::unique_ptr<Dataset> load(const Inputs& inputs, Purpose /*purpose*/) override {
    return load_tables(inputs, _schema, _hints, _cache_dir);
  }

  Forward forward(const Batch& batch) override {
    const at::Tensor& target = batch.tensors.at("target");
    const auto [output, entropy] = _tabnet->forward(batch.tensors.at("features"));
    const at::Tensor loss =
        _loss.sum((_schema.is_regression() ? output.squeeze(1) : output).to(at::kFloat), target);
    Forward result{.loss = {{.name = _loss.name, .sum = loss, .couples_batch = _loss.couples_batch},
                            {.name = "sparsity", .sum = entropy, .weight = _sparsity_weight}}};
    if (!_root.is_training()) result.outputs = outputs(target, estimates(output));
    return result;
  }

  NamedTensors baseline(const Batch& batch) const override {
    const at::Tensor& target = batch.tensors.at("target");
    return outputs(target, _schema.is_regression()
                               ? at::full(target.sizes(), _schema.target_mean, at::kDouble)
                               : at::tensor(_schema.class_shares).expand({target.size(0), -1}));
  }

  std::unique_ptr<Predictor> predictor() override {
    return make_predictor(_schema, _hints, [this](const at::Tensor& features) {
      return estimates(_tabnet->forward(to_device(features)).output);
    });
  }

 private:
  at::Tensor in_target_units(const at::Tensor& standardised) const {
    return (standardised.to(at::kDouble) * _schema.target.scale) + _schema.target.centre;
  }

  at::Tensor estimates(const at::Tensor& output) const {
    return _schema.is_regression() ? in_target_units(output.squeeze(1)) : output.softmax(1);
  }

  NamedTensors outputs(const at::Tensor& target, const at::Tensor& estimated) const {
    if (_schema.is_regression()) return {{"target", in_target_units(target)}, {"prediction", estimated}};
    return {{"label", target}, {"probabilities", estimated}};
  }

  Schema _schema;
  TableHints _hints;
  std::filesystem::path _cache_dir;
  const Loss& _loss;
  double _sparsity_weight;
  std::size_t _ghost_rows;
  torch::nn::Module _root;
  std::shared_ptr<tabnet::TabNet> _tabnet;
};

}  // namespace

std::unique_ptr<Task> make_task(const Context& context, Schema schema) {
  return std::make_unique<TabularTask>(context, std::move(schema));
}

}  // namespace zoo::tabular
