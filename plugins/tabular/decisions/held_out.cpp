#include "plugins/tabular/decisions/held_out.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "plugins/tabular/decisions/calibration.h"
#include "plugins/tabular/decisions/temperature.h"
#include "plugins/tabular/outputs.h"
#include "zoo/memory.h"
#include "zoo/random.h"

namespace zoo::tabular {
namespace {

// More would take time and memory, and change little.
constexpr std::int64_t most_fitted_cells = 2'000'000;
constexpr std::int64_t most_class_rows = 200'000;
constexpr std::int64_t most_interval_rows = 20'000;
constexpr std::int64_t least_interval_rows = 2000;  // For the highest level.
constexpr std::size_t most_scale_features = 1500;
constexpr std::size_t rows_per_reading = 256;

/// The places of at most `most` rows among those that are usable [rows], picked at random and in order.
at::Tensor sample_of(const at::Tensor& is_usable, std::int64_t most) {
  at::Tensor rows = is_usable.nonzero().flatten().contiguous();
  if (rows.numel() <= most) return rows;
  const std::span places(rows.data_ptr<std::int64_t>(), rows.numel());
  Random({0}).shuffle(places);
  std::ranges::sort(places.first(most));
  return rows.narrow(0, 0, most);
}

const at::Tensor& output_of(const HeldOut& held_out, const char* name, const Schema& schema,
                            const Target& target) {
  return held_out.outputs.at(output_name(name, schema, target));
}

/// [rows, width], with the classes in their own order.
at::Tensor target_estimates(const HeldOut& held_out, const Schema& schema, const Target& target,
                            const at::Tensor& rows) {
  const at::Tensor own =
      output_of(held_out, target.has_classes() ? "probabilities" : "prediction", schema, target)
          .index_select(0, rows)
          .to(at::kDouble)
          .reshape({rows.numel(), target.width()});
  return target.has_positive_first() ? own.flip(1) : own;
}

TargetCalibration calibrate_classes(const HeldOut& held_out, const Setup& setup, std::size_t index) {
  const Schema& schema = setup.schema;
  const Target& target = schema.targets[index];
  const at::Tensor all_labels = output_of(held_out, "label", schema, target).flatten();
  const at::Tensor is_finite = output_of(held_out, "probabilities", schema, target).sum(1).isfinite();
  const at::Tensor rows = sample_of(is_finite.logical_and(all_labels < target.width()),
                                    std::min(most_class_rows, most_fitted_cells / target.width()));
  at::Tensor labels = all_labels.index_select(0, rows).to(at::kDouble);
  if (target.has_positive_first()) labels = 1 - labels;
  at::Tensor probabilities = target_estimates(held_out, schema, target, rows).contiguous();

  TargetCalibration calibration{.rows = rows.numel()};
  if (setup.decisions.request().has_temperature) {
    calibration.temperature = fit_temperature(
        values_of<double>(probabilities), values_of<double>(labels),
        setup.class_weights.empty() ? std::span<const double>() : std::span(setup.class_weights[index]));
  }
  if (target.width() != 2) return calibration;
  probabilities = tempered(probabilities, calibration.temperature).contiguous();
  for (std::size_t positive = 0; positive < 2; ++positive) {
    calibration.curves.push_back(
        count_curve(values_of<double>(probabilities), values_of<double>(labels), positive));
  }
  return calibration;
}

/// The features that may tell an error's size, and whether each is a category. A day never comes again.
std::vector<std::pair<std::int64_t, bool>> scale_features(const Schema& schema) {
  std::vector<std::pair<std::int64_t, bool>> features;
  for (std::int64_t first = 0; const Column& column : schema.columns) {
    if (!column.is_free_text() && column.part != DatePart::Day) {
      features.emplace_back(first, column.is_categorical());
      if (column.flags_missing) features.emplace_back(first + 1, true);
    }
    first += static_cast<std::int64_t>(column.feature_count());
  }
  features.resize(std::min(features.size(), most_scale_features));
  return features;
}

std::vector<BinnedColumn> bin_features(const Dataset& dataset, std::span<const ExampleId> examples,
                                       const std::vector<std::pair<std::int64_t, bool>>& features) {
  const std::size_t rows = examples.size();
  require_memory(features.size() * rows * (sizeof(float) + 1));
  std::vector<float> by_column(features.size() * rows);
  run_in_pieces(rows, rows_per_reading, [&](std::size_t begin, std::size_t end) {
    const Batch batch = dataset.batch(examples.subspan(begin, end - begin), std::nullopt);
    const auto values = batch.tensors.at("features").accessor<float, 2>();
    for (std::size_t i = 0; i < features.size(); ++i) {
      for (std::int64_t row = 0; row < values.size(0); ++row) {
        by_column[(i * rows) + begin + row] = values[row][features[i].first];
      }
    }
  });
  std::vector<BinnedColumn> columns;
  columns.reserve(features.size() + 1);
  for (std::size_t i = 0; i < features.size(); ++i) {
    columns.emplace_back(features[i].first, features[i].second, std::span(by_column).subspan(i * rows, rows));
  }
  return columns;
}

std::vector<TargetCalibration> calibrate_regression(const HeldOut& held_out, const Schema& schema) {
  const auto features = scale_features(schema);
  at::Tensor is_finite = at::ones({std::ssize(held_out.examples)}, at::kBool);
  for (const Target& target : schema.targets) {
    is_finite = is_finite.logical_and(output_of(held_out, "prediction", schema, target).flatten().isfinite());
  }
  const at::Tensor rows =
      sample_of(is_finite, std::clamp<std::int64_t>(most_fitted_cells / (std::ssize(features) + 1),
                                                    least_interval_rows, most_interval_rows));
  std::vector<ExampleId> examples;
  std::vector<std::uint64_t> groups;
  for (const std::int64_t row : values_of<std::int64_t>(rows)) {
    groups.push_back(held_out.dataset->group(examples.emplace_back(held_out.examples[row])));
  }

  std::vector<BinnedColumn> columns = bin_features(*held_out.dataset, examples, features);
  std::vector<TargetCalibration> targets;
  for (const Target& target : schema.targets) {
    const at::Tensor predictions = target_estimates(held_out, schema, target, rows).flatten();
    const at::Tensor errors =
        output_of(held_out, "target", schema, target).flatten().index_select(0, rows) - predictions;
    const at::Tensor standardised = ((predictions - target.centre) / target.scale).to(at::kFloat);
    columns.emplace_back(Bins::of_prediction, false, values_of<float>(standardised));
    targets.push_back(
        {.rows = rows.numel(), .intervals = fit_intervals(columns, values_of<double>(errors), groups)});
    columns.pop_back();
  }
  return targets;
}

}  // namespace

bool needs_calibration(const Setup& setup) {
  return std::ranges::any_of(setup.schema.targets, [&](const Target& target) {
    return target.width() <= 2 || setup.decisions.request().has_temperature;
  });
}

Setup calibrated_on(const HeldOut& held_out, const Setup& setup) {
  Calibration calibration;
  if (!setup.schema.has_classes()) calibration.targets = calibrate_regression(held_out, setup.schema);
  while (calibration.targets.size() < setup.schema.targets.size()) {
    calibration.targets.push_back(calibrate_classes(held_out, setup, calibration.targets.size()));
  }
  return setup.with_calibration(std::make_shared<const Calibration>(std::move(calibration)));
}

at::Tensor estimates_in(const HeldOut& held_out, const Schema& schema, const at::Tensor& rows) {
  std::vector<at::Tensor> parts;
  parts.reserve(schema.targets.size());
  for (const Target& target : schema.targets) {
    parts.push_back(target_estimates(held_out, schema, target, rows));
  }
  return at::cat(parts, 1);
}

}  // namespace zoo::tabular
