#include "plugins/tabular/table_task.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "plugins/tabular/dataset.h"
#include "plugins/tabular/given_predictions.h"
#include "plugins/tabular/outputs.h"
#include "zoo/device.h"

namespace zoo::tabular {
namespace {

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

 private:
  std::vector<const TableTask*> _members;
  torch::nn::Module _nothing;
};

}  // namespace

TaskTraits TableTask::traits() const {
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

std::unique_ptr<Dataset> TableTask::load(const Inputs& inputs, Purpose purpose) {
  refuse_idle_settings();
  return std::make_unique<TableDataset>(inputs, setup, purpose);
}

std::unique_ptr<Dataset> TableTask::load_predictions(const Inputs& inputs, const InputFile& file) {
  refuse_idle_settings();
  if (setup.schema.targets.empty()) {
    throw InputError(
        "--predictions: there is no target to score. Give --data.target, and no pretrained MODEL.");
  }
  return load_given_predictions(inputs, file, setup);
}

NamedTensors TableTask::baseline(const Batch& batch) const {
  std::vector<double> typical;
  for (const Target& target : setup.schema.targets) {
    typical.insert(typical.end(), target.typical.begin(), target.typical.end());
  }
  return metric_outputs(setup, batch,
                        at::tensor(typical).expand({batch.tensors.at("targets").size(0), -1}));
}

std::unique_ptr<Predictor> TableTask::predictor_for(const CallOptions& call) {
  std::call_once(_encoding_made, [&] { _encoding = std::make_shared<RowEncoding>(setup); });
  return make_predictor(
      call.has_own_settings
          ? std::make_shared<RowEncoding>(Setup({call.settings, setup.table.cache_dir}, setup.schema))
          : _encoding,
      [this](const at::Tensor& features) { return estimate(to_device(features)); },
      importances());
}

void TableTask::refuse_idle_settings() const {
  setup.explaining.refuse();
  if (!setup.neutralised_share) return;
  throw InputError(
      "predict.neutralise has no effect here. Give it to zoo predict, and score that file with zoo eval "
      "--predictions.");
}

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

}  // namespace zoo::tabular
