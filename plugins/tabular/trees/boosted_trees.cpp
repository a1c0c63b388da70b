#include "plugins/tabular/trees/boosted_trees.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>

#include "plugins/tabular/onnx/layers.h"
#include "plugins/tabular/trees/booster.h"
#include "zoo/device.h"
#include "zoo/random.h"

namespace zoo::tabular {
namespace {

constexpr std::size_t rows_read_at_once = 2048;
constexpr std::size_t cross_fitting_parts = 5;
/// The training loss is only watched, so some rows will do.
constexpr std::int64_t watched_rows = 1024;

/// One batch of all the examples, made in pieces.
NamedTensors read_all(const Dataset& dataset, std::span<const ExampleId> examples) {
  NamedTensors all;
  for (std::size_t first = 0; first < examples.size(); first += rows_read_at_once) {
    const auto some = examples.subspan(first, std::min(rows_read_at_once, examples.size() - first));
    for (const auto& [name, tensor] : dataset.batch(some, Augmentation()).tensors) {
      if (first == 0) all[name] = at::empty({std::ssize(examples), tensor.size(1)}, tensor.options());
      all[name].narrow(0, static_cast<std::int64_t>(first), tensor.size(0)).copy_(tensor);
    }
  }
  return all;
}

/// A group's rows, or copies, would give each other's labels away.
std::vector<std::uint8_t> parts_of(const Dataset& dataset, std::span<const ExampleId> examples) {
  const bool has_groups =
      std::ranges::any_of(examples, [&](ExampleId one) { return dataset.group(one) != one; }) &&
      std::ranges::any_of(examples,
                          [&](ExampleId one) { return dataset.group(one) != dataset.group(examples[0]); });
  std::vector<std::uint8_t> parts;
  parts.reserve(examples.size());
  for (const ExampleId example : examples) {
    const std::uint64_t key = has_groups ? dataset.group(example) : dataset.content(example);
    parts.push_back(Random({key, examples.size()}).below(cross_fitting_parts));
  }
  return parts;
}

}  // namespace

class BoostedTrees::Growing : public Grower {
 public:
  Growing(BoostedTrees& trees, const Dataset& dataset, std::span<const ExampleId> examples,
          const Objective& objective)
      : _trees(trees), _objective(objective), _rows(read_all(dataset, examples)) {
    const at::Tensor& targets = _rows.at("targets");
    _inputs = trees._inputs->fit(_rows.extract("features").mapped(), targets, parts_of(dataset, examples));
    for (std::int64_t index = 0; const Target& target : trees._schema.targets) {
      _boosters.emplace_back(
          trees._settings, objective.loss(), target, _inputs,
          objective.truth(target, targets.select(1, index)).to(at::kFloat).contiguous(),
          _rows.contains("weights") ? _rows.at("weights").select(1, index).contiguous() : at::Tensor());
      ++index;
    }
    if (trees._forest->size() == 0 && !trees._schema.has_classes()) plant_constants();
    _sums = trees.first_sums(_inputs.size(0));
    trees._validated = &_validated;
  }
  Growing(const Growing&) = delete;
  Growing& operator=(const Growing&) = delete;
  ~Growing() override { _trees._validated = nullptr; }

  double grow(std::uint64_t seed, double learning_rate) override {
    tables::Forest& forest = *_trees._forest;
    forest.add_leaves(_inputs, _sums.values, std::exchange(_sums.trees, forest.size()));
    std::vector<tables::Forest::Tree> grown;
    for (std::int32_t first = 0, index = 0; const Target& target : _trees._schema.targets) {
      const at::Tensor own = _sums.values.narrow(1, first, target.width());
      for (tables::Forest::Tree& tree : _boosters[index++].next_trees(own, seed, learning_rate)) {
        grown.emplace_back(std::move(tree)).output += first;
      }
      first += static_cast<std::int32_t>(target.width());
    }
    forest.add(grown);
    return watched_loss();
  }

 private:
  /// The best constant for these rows. The schema's mean is also of those that are held out.
  void plant_constants() const {
    const Loss& loss = _objective.loss();
    std::vector<tables::Forest::Tree> constants;
    for (std::int32_t index = 0; const Target& target : _trees._schema.targets) {
      const at::Tensor truth = _objective.truth(target, _rows.at("targets").select(1, index));
      at::Tensor best = truth.mean();
      if (loss.has_log_link) best = best.clamp_min(1e-6).log();
      if (loss.name == "mae") best = truth.median();
      if (loss.name == "quantile") {
        const double rank = loss.parameter * static_cast<double>(truth.size(0) - 1);
        best = std::get<0>(truth.kthvalue(1 + std::llround(rank)));
      }
      constants.push_back({{{0, INFINITY, 0, best.item<float>()}}, index++});
    }
    _trees._forest->add(constants);
  }

  double watched_loss() const {
    const auto some = [&](const at::Tensor& all) {
      return all.slice(0, 0, std::nullopt, 1 + (all.size(0) / watched_rows));
    };
    Batch batch;
    for (const auto& [name, tensor] : _rows) batch.tensors[name] = some(tensor);
    const at::Tensor output = some(_sums.values).unsqueeze(0);
    const LossTerm term = _objective.term(output, batch, /*is_training=*/true);
    return term.weight * term.sum.item<double>() / static_cast<double>(output.size(1));
  }

  BoostedTrees& _trees;
  const Objective& _objective;
  NamedTensors _rows;
  at::Tensor _inputs;
  std::vector<Booster> _boosters;
  Sums _sums;
  std::map<std::size_t, Sums> _validated;
};

BoostedTrees::BoostedTrees(const TreeSettings& settings, const Schema& schema)
    : _settings(settings),
      _schema(schema),
      _inputs(register_module("inputs", std::make_shared<TreeInputs>(schema))),
      _forest(register_module("forest", std::make_shared<tables::Forest>())) {}

BoostedTrees::Sums BoostedTrees::first_sums(std::int64_t rows) const {
  return {0, at::tensor(_schema.typical_outputs()).repeat({rows, 1})};
}

Network::Output BoostedTrees::forward(const at::Tensor& features) const {
  const at::Tensor given = features.cpu().contiguous();
  Sums fresh;
  const std::string_view bytes(static_cast<const char*>(given.const_data_ptr()), given.nbytes());
  Sums& sums = _validated != nullptr ? (*_validated)[std::hash<std::string_view>()(bytes)] : fresh;
  if (!sums.values.defined() || sums.trees > _forest->size()) sums = first_sums(given.size(0));
  _forest->add_leaves((*_inputs)(given), sums.values, sums.trees);
  sums.trees = _forest->size();
  return {to_device(sums.values.to(at::kFloat).unsqueeze(0), features.device())};
}

onnx::Value BoostedTrees::trace(const onnx::Value& features) const {
  require_sound();
  return unsqueeze(onnx::trace(*_forest, _inputs->trace(features), _schema.typical_outputs()), 0);
}

std::unique_ptr<Grower> BoostedTrees::grower(const Dataset& dataset, std::span<const ExampleId> examples,
                                             const Objective& objective) {
  require_sound();
  return std::make_unique<Growing>(*this, dataset, examples, objective);
}

void BoostedTrees::require_sound() const {
  if (_forest->is_sound(_inputs->width(), _schema.output_count())) return;
  throw InputError("the model's trees do not fit its schema, so it is damaged.");
}

}  // namespace zoo::tabular
