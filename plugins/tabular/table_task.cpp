#include "plugins/tabular/table_task.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <iomanip>

#include "plugins/tabular/dataset.h"
#include "plugins/tabular/decisions/calibration.h"
#include "plugins/tabular/decisions/held_out.h"
#include "plugins/tabular/decisions/out_of_fold.h"
#include "plugins/tabular/given_predictions.h"
#include "plugins/tabular/outputs.h"
#include "zoo/device.h"
#include "zoo/log.h"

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
      estimates.push_back(member->answer(features.narrow(1, std::exchange(first, first + count), count)));
    }
    return at::stack(estimates).mean(0);
  }

 private:
  std::vector<const TableTask*> _members;
  torch::nn::Module _nothing;
};

void log_thresholds(const Decisions& decisions) {
  for (const std::string& choice : decisions.choices()) inform(choice);
}

}  // namespace

at::Tensor TableTask::answer(const at::Tensor& features) const {
  return calibrated(setup, estimate(features));
}

TaskTraits TableTask::traits() const {
  const Schema& schema = setup.schema;
  TaskTraits traits{.replaceable = {"model.decoder.", "model.tabnet.final_mapping."}};
  if (schema.targets.size() > 1) traits.parts = schema.target_names();
  if (schema.has_classes()) {
    const Target& first = schema.targets[0];
    traits.outputs = {"label", "probabilities"};
    for (const Target& target : schema.targets) {
      std::ranges::move(scored_classes(target), std::back_inserter(traits.classes));
    }
    traits.metrics = {"accuracy", "auc", "logloss", "f1"};
    if (setup.decisions.request().moves_threshold()) {
      traits.metrics.insert(traits.metrics.end(), {"precision", "recall"});
    }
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
    if (_gives_bounds) {
      traits.outputs.insert(traits.outputs.end(), {"lower", "upper"});
      traits.metrics.insert(traits.metrics.end(), {"coverage", "interval_width"});
    }
  }
  if (setup.group) traits.outputs.insert(traits.outputs.end(), {"group", "features"});
  return traits;
}

std::unique_ptr<Dataset> TableTask::load(const Inputs& inputs, Purpose purpose) {
  refuse_idle_settings();
  if (const DecisionRequest& request = setup.decisions.request(); request.has_input) {
    setup.decisions.require_possible();
    if (request.level && !request.has_interval_metric) {
      setup.decisions.refuse_given("has no effect unless --metrics names coverage or interval_width.");
    }
  }
  return std::make_unique<TableDataset>(inputs, setup, purpose);
}

std::unique_ptr<Dataset> TableTask::load_predictions(const Inputs& inputs, const InputFile& file) {
  refuse_idle_settings();
  if (setup.schema.targets.empty()) {
    throw InputError(
        "--predictions: there is no target to score. Give --data.target, and no pretrained MODEL.");
  }
  if (!setup.decisions.request().threshold) {
    setup.decisions.refuse_given(
        "has no effect with --predictions, where the file's columns are scored. Give it to zoo predict.");
  }
  GivenTable given = load_given_predictions(inputs, file, setup);
  _gives_bounds = given.has_bounds;
  return std::move(given.dataset);
}

NamedTensors TableTask::baseline(const Batch& batch) const {
  std::vector<double> typical;
  for (const Target& target : setup.schema.targets) {
    typical.insert(typical.end(), target.typical.begin(), target.typical.end());
  }
  return plain_outputs(setup, batch, at::tensor(typical).expand({batch.tensors.at("targets").size(0), -1}));
}

Assets TableTask::finish(const std::function<const HeldOut&()>& held_out) const {
  if (!needs_calibration(setup)) return {};
  const Setup finished = calibrated_on(held_out(), setup);
  const Calibration& calibration = *finished.schema.calibration;
  if (setup.schema.has_classes() && setup.decisions.request().has_temperature) {
    for (std::size_t index = 0; const TargetCalibration& target : calibration.targets) {
      inform("Calibrated ", quote(setup.schema.targets[index++].name), " on ",
             count_of(target.rows, "held-out row"), ": temperature ", std::setprecision(4),
             target.temperature);
    }
  }
  log_thresholds(finished.decisions);
  if (!finished.decisions.obstacle().empty()) warn(finished.decisions.obstacle());
  return calibration.to_assets();
}

void TableTask::write_held_out(const HeldOut& held_out, std::ostream& out) const {
  const DecisionRequest& request = setup.decisions.request();
  if (setup.schema.targets.empty()) {
    Task::write_held_out(held_out, out);
  } else if (request.has_temperature || request.criterion || request.level) {
    write_out_of_fold(held_out, calibrated_on(held_out, setup), out);
  } else {
    write_out_of_fold(held_out, setup, out);
  }
}

std::unique_ptr<Predictor> TableTask::predictor_for(const CallOptions& call) {
  std::call_once(_encoding_made, [&] {
    _encoding = std::make_shared<RowEncoding>(setup);
    setup.decisions.warn_if_uncalibrated();
    log_thresholds(setup.decisions);
  });
  const std::shared_ptr<const RowEncoding> encoding =
      call.has_own_settings
          ? std::make_shared<RowEncoding>(Setup({call.settings, setup.table.cache_dir}, setup.schema))
          : _encoding;
  const Decisions& decisions = encoding->setup.decisions;
  decisions.require_possible_as_given();
  if (decisions.choices() != setup.decisions.choices()) log_thresholds(decisions);
  return make_predictor(
      encoding, [this](const at::Tensor& features) { return answer(to_device(features)); }, importances());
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
  for (const TableTask* member : members) member->setup.decisions.warn_if_uncalibrated();
  const auto none = std::make_shared<const Calibration>(Calibration{.is_of_ensemble = true});
  return std::make_unique<EnsembleTask>(setup.with_columns(std::move(columns)).with_calibration(none),
                                        std::move(members));
}

}  // namespace zoo::tabular
