#include "plugins/tabular/task.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <mutex>

#include "models/ops/dropout.h"
#include "plugins/tabular/dataset.h"
#include "plugins/tabular/given_predictions.h"
#include "plugins/tabular/network.h"
#include "plugins/tabular/outputs.h"
#include "plugins/tabular/predictor.h"
#include "plugins/tabular/settings.h"
#include "zoo/random.h"

namespace zoo::tabular {
namespace {

constexpr std::int64_t viewed_rows = 40;
constexpr std::int64_t viewed_columns = 20;
constexpr double unknown_label_loss = 36.04;  // As in the metric logloss.

/// What every task on tables does alike: its data, and scoring and writing its estimates.
class TableTask : public Task {
 public:
  explicit TableTask(Setup given) : setup(std::move(given)) {}

  /// See Network. `features` is on the device.
  virtual at::Tensor estimate(const at::Tensor& features) const = 0;
  virtual at::Tensor importances(const at::Tensor& features) const = 0;

  TaskTraits traits() const override {
    const Schema& schema = setup.schema;
    TaskTraits traits{.replaceable = {"model.decoder.", "model.tabnet.final_mapping."}};
    if (schema.targets.size() > 1) traits.parts = schema.target_names();
    if (schema.has_classes()) {
      const Target& first = schema.targets[0];
      traits.outputs = {"label", "probabilities"};
      if (traits.parts.empty()) traits.classes = scored_classes(first);
      traits.metrics = {"accuracy", "auc", "logloss", "f1"};
      // Its memory grows with the number of classes.
      if (std::ranges::any_of(schema.targets, [](const Target& target) { return target.width() > 2; })) {
        std::erase(traits.metrics, "auc");
      }
      // Accuracy is coarse, and goes on rising while a model grows too sure. But weights skew the
      // probabilities on purpose, which log loss would undo by picking an early model.
      traits.monitor = "logloss";
      if (!setup.class_weights.empty()) {
        traits.monitor = std::ranges::count(traits.metrics, "auc") > 0 ? "auc" : "f1";
      }
      traits.baseline =
          "always answering " +
          (traits.parts.empty()
               ? quote(first.classes[std::ranges::max_element(first.typical) - first.typical.begin()])
               : "the commonest class");
    } else if (!schema.targets.empty()) {
      traits.outputs = {"target", "prediction"};
      traits.metrics = {"rmse", "mae", "r2", "pearson", "spearman"};
      traits.baseline = "always answering the mean";
      if (setup.group) traits.metrics = {"group_pearson", "group_spearman", "rmse", "pearson"};
    }
    if (setup.group) traits.outputs.insert(traits.outputs.end(), {"group", "features"});
    return traits;
  }

  std::unique_ptr<Dataset> load(const Inputs& inputs, Purpose purpose) override {
    refuse_idle_settings();
    return std::make_unique<TableDataset>(inputs, setup, purpose);
  }

  std::unique_ptr<Dataset> load_predictions(const Inputs& inputs, const InputFile& file) override {
    refuse_idle_settings();
    if (setup.schema.targets.empty()) {
      throw InputError(
          "--predictions: there is no target to score. Give --data.target, and no pretrained MODEL.");
    }
    return load_given_predictions(inputs, file, setup);
  }

  NamedTensors baseline(const Batch& batch) const override {
    std::vector<double> typical;
    for (const Target& target : setup.schema.targets) {
      typical.insert(typical.end(), target.typical.begin(), target.typical.end());
    }
    return metric_outputs(setup, batch,
                          at::tensor(typical).expand({batch.tensors.at("targets").size(0), -1}));
  }

  std::unique_ptr<Predictor> predictor() override { return predictor_for({Settings()}); }

  std::unique_ptr<Predictor> predictor_for(const CallOptions& call) override {
    std::call_once(_encoding_made, [&] { _encoding = std::make_shared<RowEncoding>(setup); });
    return make_predictor(
        call.has_own_settings
            ? std::make_shared<RowEncoding>(Setup({call.settings, setup.table.cache_dir}, setup.schema))
            : _encoding,
        [this](const at::Tensor& features) { return estimate(to_device(features)); },
        [this](const at::Tensor& features) { return importances(to_device(features)); });
  }

  std::unique_ptr<Task> ensemble(const std::vector<Task*>& others) override;

  const Setup setup;

 private:
  void refuse_idle_settings() const {
    setup.refuse_raw_masks();
    if (!setup.neutralised_share) return;
    throw InputError(
        "predict.neutralise has no effect here. Give it to zoo predict, and score that file with zoo eval "
        "--predictions.");
  }

  std::once_flag _encoding_made;
  std::shared_ptr<const RowEncoding> _encoding;
};

class NetworkTask : public TableTask {
 public:
  NetworkTask(const Context& context, Schema schema)
      : TableTask(Setup(context, std::move(schema))),
        _network(context.settings, setup.schema),
        _ghost_rows(_network.tabnet() != nullptr
                        ? read_settings<ModelSettings>(context.settings).tabnet.virtual_batch_size
                        : 1) {}

  torch::nn::Module& network() override { return _network; }
  at::Tensor estimate(const at::Tensor& features) const override {
    return _network.estimates(_network.forward(features).output);
  }
  at::Tensor importances(const at::Tensor& features) const override { return _network.importances(features); }

  TaskTraits traits() const override {
    TaskTraits traits = TableTask::traits();
    traits.smallest_piece = _ghost_rows;
    return traits;
  }

  std::vector<View> views(const Batch& batch) override {
    const at::Tensor raw = importances(batch.tensors.at("features"));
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
          {setup.schema.columns[column].title()}, {cat(std::round(1000 * share) / 10, '%'), share}});
      for (std::int64_t row = 0; cells.size() < view.header.size(); ++row) {
        cells.push_back({"", masks[row][column].sqrt().item<double>()});
      }
    }
    return {view};
  }

 protected:
  const Network& model() const { return _network; }

 private:
  Network _network;
  std::size_t _ghost_rows;
};

class SupervisedTask : public NetworkTask {
 public:
  SupervisedTask(const Context& context, Schema schema)
      : NetworkTask(context, std::move(schema)),
        _loss(context.loss != nullptr ? *context.loss
                                      : default_loss(setup.schema.has_classes() ? Loss::Kind::Classification
                                                                                : Loss::Kind::Regression)),
        _sparsity_weight(read_settings<ModelSettings>(context.settings).sparsity_weight) {}

  TaskTraits traits() const override {
    TaskTraits traits = NetworkTask::traits();
    traits.is_replayable = model().tabnet() != nullptr;
    // Such a loss leaves the predictions' scale to chance, so their error says nothing.
    if (_loss.name == "correlation") {
      std::erase_if(traits.metrics,
                    [](const std::string& name) { return name == "rmse" || name == "mae" || name == "r2"; });
    }
    return traits;
  }

  Forward forward(const Batch& batch) override {
    const auto [output, entropy] = model().forward(batch.tensors.at("features"));
    at::Tensor sum;
    for (std::int64_t index = 0, first = 0; const Target& target : setup.schema.targets) {
      const at::Tensor own = output.narrow(2, std::exchange(first, first + target.width()), target.width());
      const at::Tensor truth = batch.tensors.at("targets").select(1, index);
      const bool may_be_unknown = target.has_classes() && !model().is_training();
      at::Tensor losses = members_losses((target.has_classes() ? own : own.squeeze(2)).to(at::kFloat),
                                         may_be_unknown ? truth.clamp_max(target.width() - 1) : truth);
      if (may_be_unknown) losses = losses.masked_fill(truth >= target.width(), unknown_label_loss);
      if (batch.tensors.contains("weights")) losses = losses * batch.tensors.at("weights").select(1, index);
      sum = index++ == 0 ? losses.sum() : sum + losses.sum();
    }
    const double weight = 1 / static_cast<double>(output.size(0) * setup.schema.targets.size());
    Forward result{
        .loss = {{.name = _loss.name, .sum = sum, .weight = weight, .couples_batch = _loss.couples_batch}}};
    if (entropy.defined()) {
      result.loss.push_back({.name = "sparsity", .sum = entropy, .weight = _sparsity_weight});
    }
    if (!model().is_training()) result.outputs = metric_outputs(setup, batch, model().estimates(output));
    return result;
  }

 private:
  /// [members, rows]. Each member learns alone: the loss of their mean would let them cover for each other.
  at::Tensor members_losses(const at::Tensor& output, const at::Tensor& target) const {
    const std::int64_t members = output.size(0);
    if (members > 1 && _loss.couples_batch) {
      std::vector<at::Tensor> losses = output.unbind();
      for (at::Tensor& loss : losses) loss = _loss.of_rows(loss, target);
      return at::stack(losses);
    }
    const at::Tensor losses =
        _loss.of_rows(output.flatten(0, 1), members > 1 ? target.repeat(members) : target);
    TORCH_CHECK(losses.numel() == members * target.size(0), "the loss ", _loss.name,
                " must give one value for each row");
    return losses.view({members, -1});
  }

  const Loss& _loss;
  double _sparsity_weight;
};

class PretrainingTask : public NetworkTask {
 public:
  PretrainingTask(const Context& context, Schema schema, double ratio)
      : NetworkTask(context, std::move(schema)), _ratio(ratio) {}

  Forward forward(const Batch& batch) override {
    const at::Tensor& features = batch.tensors.at("features");
    const at::Tensor hidden =
        model().is_training()
            ? 1 - ops::dropout(features.new_ones({features.size(0), model().tabnet()->group_count()}), _ratio)
                      .sign_()
            : to_device(fixed_choice(batch.on_cpu.at("examples")));
    return {.loss = {{.name = "reconstruction",
                      .sum = model().reconstruction_loss(features, hidden).sum(),
                      .couples_batch = true}}};
  }

 private:
  /// Validation hides the same cells every time, so that its losses can be compared.
  at::Tensor fixed_choice(const at::Tensor& examples) const {
    at::Tensor hidden = at::empty({examples.size(0), model().tabnet()->group_count()});
    for (float* cell = hidden.data_ptr<float>();
         const std::int64_t example : std::span(examples.const_data_ptr<std::int64_t>(), examples.numel())) {
      Random random({static_cast<std::uint64_t>(example)});
      cell = std::generate_n(cell, hidden.size(1), [&] { return random.uniform() < _ratio ? 1.0F : 0.0F; });
    }
    return hidden;
  }

  double _ratio;
};

/// Its features are those of all its members, side by side.
class EnsembleTask : public TableTask {
 public:
  EnsembleTask(Setup joined, std::vector<const TableTask*> members)
      : TableTask(std::move(joined)), _members(std::move(members)) {}

  torch::nn::Module& network() override { return _nothing; }
  Forward forward(const Batch& batch) override {
    return {.outputs = metric_outputs(setup, batch, estimate(batch.tensors.at("features")))};
  }

  at::Tensor estimate(const at::Tensor& features) const override {
    std::vector<at::Tensor> estimates;
    estimates.reserve(_members.size());
    for (std::int64_t first = 0; const TableTask* member : _members) {
      const auto count = static_cast<std::int64_t>(member->setup.schema.feature_count());
      estimates.push_back(member->estimate(features.narrow(1, std::exchange(first, first + count), count)));
    }
    return at::stack(estimates).mean(0);
  }

  at::Tensor importances(const at::Tensor& /*features*/) const override {
    throw InputError("explain an ensemble's members one by one.");
  }

 private:
  std::vector<const TableTask*> _members;
  torch::nn::Module _nothing;
};

std::unique_ptr<Task> TableTask::ensemble(const std::vector<Task*>& others) {
  std::vector<const TableTask*> members{this};
  std::vector<Column> columns = setup.schema.columns;
  for (const Task* task : others) {
    const Schema& other = members.emplace_back(dynamic_cast<const TableTask*>(task))->setup.schema;
    const auto is_same = [](const Target& a, const Target& b) {
      return fold(a.name) == fold(b.name) && a.classes == b.classes;
    };
    if (other.targets.empty() || other.is_imported != setup.schema.is_imported ||
        !std::ranges::equal(other.targets, setup.schema.targets, is_same)) {
      throw InputError(
          cat("--ensemble: model ", members.size(),
              " does not have the first one's targets and classes, or only one of them is imported."));
    }
    columns.insert(columns.end(), other.columns.begin(), other.columns.end());
  }
  return std::make_unique<EnsembleTask>(setup.with_columns(std::move(columns)), std::move(members));
}

}  // namespace

std::unique_ptr<Task> make_task(const Context& context, Schema schema) {
  if (const std::optional<double> ratio = read_settings<ModelSettings>(context.settings).pretraining_ratio) {
    return std::make_unique<PretrainingTask>(context, std::move(schema), *ratio);
  }
  return std::make_unique<SupervisedTask>(context, std::move(schema));
}

}  // namespace zoo::tabular
