#include "plugins/tabular/onnx/answers.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "plugins/tabular/decisions/calibration.h"
#include "plugins/tabular/decisions/temperature.h"
#include "plugins/tabular/onnx/operators.h"
#include "plugins/tabular/output/writer.h"

namespace zoo::tabular::onnx {
namespace {

Value at_temperature(const Value& probabilities, double temperature) {
  if (temperature == 1) return probabilities;
  return call("Softmax", {call("Log", {at_least(probabilities, least_probability)}) / temperature});
}

Value choose_class(const Target& target, const Value& probabilities, std::optional<double> threshold) {
  Graph& graph = *probabilities.graph;
  if (!threshold) {
    return graph.add(
        {"ArgMax", {probabilities}, {Attribute::integer("axis", 1), Attribute::integer("keepdims", 0)}},
        {Type::Int64});
  }
  const Value positive = column_at(probabilities, static_cast<std::int64_t>(target.positive));
  return target.positive == 1 ? is_at_least(positive, *threshold) : is_less(positive, *threshold);
}

void add_classes(const Setup& setup, std::size_t index, const Value& estimates) {
  Graph& graph = *estimates.graph;
  const Target& target = setup.schema.targets[index];
  const Value probabilities = at_temperature(estimates, setup.decisions.temperature(index));
  const Value chosen = choose_class(target, probabilities, setup.decisions.threshold(index));
  graph.add_output(prediction_column(setup.schema, target),
                   gather(graph.add_strings(target.classes), chosen));
  const Value floats = cast(probabilities, Type::Float);
  for (std::int64_t place = 0; const std::string& label : target.classes) {
    graph.add_output(probability_column(setup.schema, target, label), column_at(floats, place++));
  }
}

/// As Bins::of.
Value bin_of(const Bins& bins, const Value& values) {
  if (!bins.is_categorical) return find_bins(values, {bins.cuts}, Tie::Below);
  std::map<double, std::int64_t> places;
  for (std::int64_t place = 0; const double category : bins.cuts) places[category] = place++;
  return look_up(values, places, std::ssize(bins.cuts));
}

/// As Decisions::bounds.
void add_bounds(const Setup& setup, std::size_t index, const Value& features, const Value& prediction) {
  Graph& graph = *features.graph;
  const Target& target = setup.schema.targets[index];
  const Intervals& intervals = setup.schema.calibration->targets.at(index).intervals;
  Value scale = constant(graph, Type::Double, 1.0);
  for (const auto& [bins, factors] : intervals.scale) {
    const Value values = bins.feature == Bins::of_prediction
                             ? (prediction - target.centre) / target.scale
                             : cast(column_at(features, bins.feature), Type::Double);
    const Value bin = bin_of(bins, values);
    scale = scale * gather(constant(graph, Type::Double, factors), bin);
  }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a model has bounds only with both.
  const Reach reach = intervals.reach_for(setup.decisions.request().level.value()).value();
  const auto [lower, upper] = bound_columns(setup.schema, target);
  graph.add_output(lower, prediction + (scale * reach.lower));
  graph.add_output(upper, prediction + (scale * reach.upper));
}

std::string describe_targets(const Setup& setup) {
  nlohmann::ordered_json targets = nlohmann::ordered_json::array();
  for (std::size_t index = 0; const Target& target : setup.schema.targets) {
    targets.push_back({{"name", target.name}});
    nlohmann::ordered_json& own = targets.back();
    if (target.has_classes()) own["classes"] = target.classes;
    if (const std::optional<double> threshold = setup.decisions.threshold(index++)) {
      own["positive"] = target.classes[target.positive];
      own["threshold"] = *threshold;
    }
    if (setup.quantile) own["quantile"] = *setup.quantile;
    if (const std::optional<double> level = setup.decisions.request().level) own["interval"] = *level;
  }
  return targets.dump();
}

}  // namespace

void add_outputs(const Setup& setup, const Value& features, const Value& estimates) {
  Graph& graph = *features.graph;
  std::int64_t next = 0;
  for (std::size_t index = 0; index < setup.schema.targets.size(); ++index) {
    const Target& target = setup.schema.targets[index];
    const std::int64_t first = std::exchange(next, next + target.width());
    if (target.has_classes()) {
      add_classes(setup, index, slice(estimates, 1, first, next));
      continue;
    }
    const Value prediction = column_at(estimates, first);
    graph.add_output(prediction_column(setup.schema, target), prediction);
    if (setup.decisions.has_bounds()) add_bounds(setup, index, features, prediction);
  }
  for (std::int64_t i = 0; i < setup.representation_width; ++i) {
    graph.add_output(cat("representation_", i), cast(column_at(estimates, i), Type::Float));
  }
  graph.add_metadata("targets", describe_targets(setup));
}

}  // namespace zoo::tabular::onnx
