#include "plugins/tabular/task.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "models/ops/dropout.h"
#include "plugins/tabular/network.h"
#include "plugins/tabular/outputs.h"
#include "plugins/tabular/settings.h"
#include "plugins/tabular/table_task.h"
#include "zoo/random.h"

namespace zoo::tabular {
namespace {

constexpr std::int64_t viewed_rows = 40;
constexpr std::int64_t viewed_columns = 20;
constexpr double unknown_label_loss = 36.04;  // As in the metric logloss.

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
  RowFunction importances() const override {
    return [this](const at::Tensor& features) { return _network.importances(to_device(features)); };
  }

  TaskTraits traits() const override {
    TaskTraits traits = TableTask::traits();
    traits.smallest_piece = _ghost_rows;
    return traits;
  }

  std::vector<View> views(const Batch& batch) override {
    const at::Tensor raw = _network.importances(batch.tensors.at("features"));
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

}  // namespace

std::unique_ptr<Task> make_task(const Context& context, Schema schema) {
  if (const std::optional<double> ratio = read_settings<ModelSettings>(context.settings).pretraining_ratio) {
    return std::make_unique<PretrainingTask>(context, std::move(schema), *ratio);
  }
  return std::make_unique<SupervisedTask>(context, std::move(schema));
}

}  // namespace zoo::tabular
