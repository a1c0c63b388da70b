#include "plugins/tabular/task.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "models/ops/dropout.h"
#include "plugins/tabular/networks/plain_networks.h"
#include "plugins/tabular/networks/tab_network.h"
#include "plugins/tabular/objective.h"
#include "plugins/tabular/onnx/export.h"
#include "plugins/tabular/onnx/operators.h"
#include "plugins/tabular/outputs.h"
#include "plugins/tabular/settings.h"
#include "plugins/tabular/table_task.h"
#include "plugins/tabular/trees/boosted_trees.h"
#include "zoo/random.h"

namespace zoo::tabular {
namespace {

constexpr std::int64_t viewed_rows = 40;
constexpr std::int64_t viewed_columns = 20;

View importances_view(const at::Tensor& raw, const Schema& schema) {
  const at::Tensor shares = raw.sum(0) / raw.sum().clamp_min(1e-30);
  const at::Tensor masks = raw / raw.sum(1, true).clamp_min(1e-30);
  const at::Tensor order = shares.argsort(0, /*descending=*/true);
  View view{"What the model looks at: over these examples, and in each of the first",
            {"column", "importance"}};
  view.header.resize(2 + std::min(raw.size(0), viewed_rows));
  for (std::int64_t rank = 0; rank < std::min(order.size(0), viewed_columns); ++rank) {
    const auto column = order[rank].item<std::int64_t>();
    const auto share = shares[column].item<double>();
    auto& cells = view.rows.emplace_back(std::vector<View::Cell>{
        {schema.columns[column].title()}, {cat(std::round(1000 * share) / 10, '%'), share}});
    for (std::int64_t row = 0; cells.size() < view.header.size(); ++row) {
      cells.push_back({"", masks[row][column].sqrt().item<double>()});
    }
  }
  return view;
}

std::shared_ptr<Network> make_network(const Settings& settings, const Schema& schema,
                                      const Objective& objective) {
  const auto model = read_settings<ModelSettings>(settings);
  // Without columns, only another tool's predictions are scored.
  if (!schema.columns.empty()) {
    if (model.network == NetworkKind::Trees) return std::make_shared<BoostedTrees>(model.trees, schema);
    // An outlier in an exponent would swamp all else.
    if (model.network == NetworkKind::Linear) {
      return make_linear(schema, objective.has_log_link(schema.targets.at(0)));
    }
    if (model.network == NetworkKind::RealMlp) return make_realmlp(model, schema);
  }
  return std::make_shared<TabNetwork>(settings, schema);
}

/// A task that has a loss.
class TrainedTask : public TableTask {
 public:
  TrainedTask(const Context& context, Schema schema)
      : TableTask(Setup(context, std::move(schema))),
        objective(setup.schema, context.loss),
        _idle_in_export(onnx::find_idle_setting(context.settings)) {}

  TaskTraits traits() const override {
    TaskTraits traits = TableTask::traits();
    objective.choose_metrics(traits);
    return traits;
  }

  /// Adds `estimate` to an ONNX graph.
  virtual onnx::Value trace(const onnx::Value& features) const = 0;

  void export_model(const std::filesystem::path& output) override {
    if (!_idle_in_export.empty()) throw InputError(_idle_in_export + ": has no effect on an ONNX file.");
    onnx::write_model(setup, [this](const onnx::Value& features) { return trace(features); }, output);
  }

 protected:
  Objective objective;

 private:
  std::string _idle_in_export;
};

class NetworkTask : public TrainedTask {
 public:
  NetworkTask(const Context& context, Schema schema)
      : TrainedTask(context, std::move(schema)),
        model(make_network(context.settings, setup.schema, objective)),
        tab_network(dynamic_cast<const TabNetwork*>(model.get())),
        _ghost_rows(tabnet() != nullptr
                        ? read_settings<ModelSettings>(context.settings).tabnet.virtual_batch_size
                        : 1) {}

  torch::nn::Module& network() override { return *model; }
  at::Tensor estimate(const at::Tensor& features) const override {
    return objective.estimates(model->forward(features).values);
  }
  onnx::Value trace(const onnx::Value& features) const override {
    return objective.estimates(model->trace(features));
  }
  RowFunction importances() const override {
    if (tab_network == nullptr) return nullptr;
    return [this](const at::Tensor& features) { return tab_network->importances(to_device(features)); };
  }

  TaskTraits traits() const override {
    TaskTraits traits = TrainedTask::traits();
    traits.smallest_piece = _ghost_rows;
    return traits;
  }

  std::vector<View> views(const Batch& batch) override {
    if (tab_network == nullptr) return {};
    return {importances_view(tab_network->importances(batch.tensors.at("features")), setup.schema)};
  }

 protected:
  const tabnet::TabNet* tabnet() const { return tab_network != nullptr ? tab_network->tabnet() : nullptr; }

  std::shared_ptr<Network> model;
  const TabNetwork* tab_network;  // The same, if it is one.

 private:
  std::size_t _ghost_rows;
};

class SupervisedTask : public NetworkTask {
 public:
  SupervisedTask(const Context& context, Schema schema)
      : NetworkTask(context, std::move(schema)),
        _trees(dynamic_cast<BoostedTrees*>(model.get())),
        _sparsity_weight(read_settings<ModelSettings>(context.settings).sparsity_weight) {}

  TaskTraits traits() const override {
    TaskTraits traits = NetworkTask::traits();
    traits.is_replayable = _trees == nullptr;
    traits.grows = _trees != nullptr;
    return traits;
  }

  Forward forward(const Batch& batch) override {
    const auto [output, entropy] = model->forward(batch.tensors.at("features"));
    Forward result{.loss = {objective.term(output, batch, model->is_training())}};
    if (entropy.defined()) {
      result.loss.push_back({.name = "sparsity", .sum = entropy, .weight = _sparsity_weight});
    }
    if (!model->is_training()) result.outputs = metric_outputs(setup, batch, objective.estimates(output));
    return result;
  }

  std::unique_ptr<Grower> grower(const Dataset& dataset, std::span<const ExampleId> examples) override {
    return _trees->grower(dataset, examples, objective);
  }

  void freeze() override {
    if (_trees != nullptr) _trees->require_sound();
  }

 private:
  BoostedTrees* _trees;
  double _sparsity_weight;
};

/// Without members, it is tabular.auto before its training.
class BlendTask : public TrainedTask {
 public:
  BlendTask(const Context& context, Schema schema, std::vector<Member> members)
      : TrainedTask(context, std::move(schema)), _members(std::move(members)) {}

  torch::nn::Module& network() override { return _nothing; }

  at::Tensor estimate(const at::Tensor& features) const override {
    at::Tensor sum = features.new_zeros({features.size(0), setup.schema.output_count()}, at::kDouble);
    for (const auto& [task, weight] : _members) {
      sum.add_(dynamic_cast<const TableTask&>(*task).estimate(features), weight);
    }
    return sum;
  }

  onnx::Value trace(const onnx::Value& features) const override {
    onnx::Value sum = onnx::constant(*features.graph, onnx::Type::Double, 0.0);
    for (const auto& [task, weight] : _members) {
      sum = sum + (dynamic_cast<const TrainedTask&>(*task).trace(features) * weight);
    }
    return sum;
  }

  Forward forward(const Batch& batch) override {
    const at::Tensor estimates = estimate(batch.tensors.at("features"));
    return {.loss = {objective.term(objective.output_for(estimates), batch, /*is_training=*/false)},
            .outputs = metric_outputs(setup, batch, estimates)};
  }

 private:
  std::vector<Member> _members;
  torch::nn::Module _nothing;
};

class PretrainingTask : public NetworkTask {
 public:
  PretrainingTask(const Context& context, Schema schema, double ratio)
      : NetworkTask(context, std::move(schema)), _ratio(ratio) {}

  Forward forward(const Batch& batch) override {
    const at::Tensor& features = batch.tensors.at("features");
    const at::Tensor hidden =
        model->is_training()
            ? 1 - ops::dropout(features.new_ones({features.size(0), tabnet()->group_count()}), _ratio).sign_()
            : to_device(fixed_choice(batch.on_cpu.at("examples")));
    return {.loss = {{.name = "reconstruction",
                      .sum = tab_network->reconstruction_loss(features, hidden).sum(),
                      .couples_batch = true}}};
  }

 private:
  /// Validation hides the same cells every time, so that its losses can be compared.
  at::Tensor fixed_choice(const at::Tensor& examples) const {
    at::Tensor hidden = at::empty({examples.size(0), tabnet()->group_count()});
    for (float* cell = hidden.data_ptr<float>();
         const std::int64_t example : std::span(examples.const_data_ptr<std::int64_t>(), examples.numel())) {
      Random random({static_cast<std::uint64_t>(example)});
      cell = std::generate_n(cell, hidden.size(1), [&] { return random.uniform() < _ratio ? 1.0F : 0.0F; });
    }
    return hidden;
  }

  double _ratio;
};

}  // namespace

std::unique_ptr<Task> make_task(const Context& context, Schema schema) {
  if (const std::optional<double> ratio = read_settings<ModelSettings>(context.settings).pretraining_ratio) {
    return std::make_unique<PretrainingTask>(context, std::move(schema), *ratio);
  }
  if (read_settings<ModelSettings>(context.settings).network == NetworkKind::Auto) {
    return make_blend(context, std::move(schema), {});
  }
  return std::make_unique<SupervisedTask>(context, std::move(schema));
}

std::unique_ptr<Task> make_blend(const Context& context, Schema schema, std::vector<Member> members) {
  return std::make_unique<BlendTask>(context, std::move(schema), std::move(members));
}

}  // namespace zoo::tabular
