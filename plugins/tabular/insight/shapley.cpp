#include "plugins/tabular/insight/shapley.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "plugins/tabular/insight/background.h"
#include "zoo/memory.h"
#include "zoo/random.h"
#include "zoo/turns.h"

namespace zoo::tabular {

ShapleySampler::ShapleySampler(const RowEncoding& encoding, const RowFunction& estimate, std::size_t target,
                               std::size_t permutations, std::size_t rows_at_once)
    : _estimate(estimate),
      _target(encoding.setup.schema.targets.at(target)),
      _width(encoding.setup.schema.feature_count()),
      _permutations(permutations),
      _rows_at_once(rows_at_once),
      _sources(source_columns(encoding.setup.schema)) {
  const Schema& schema = encoding.setup.schema;
  for (const Target& earlier : std::span(schema.targets).first(target)) _first_output += earlier.width();
  const std::size_t pairs = (permutations + 1) / 2;
  _background = draw_background(schema, _sources, encoding.encoder, pairs);

  require_memory(pairs * ((_sources.size() * sizeof(std::uint32_t)) + (_target.width() * sizeof(double))));
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    std::vector<std::uint32_t>& order = _orders.emplace_back(_sources.size());
    std::iota(order.begin(), order.end(), 0);
    Random({pair, _sources.size()}).shuffle(std::span(order));
  }
  _background_estimates.resize(pairs * _target.width());
  run_in_pieces(pairs, rows_at_once, [&](std::size_t begin, std::size_t end) {
    const at::Tensor estimates = estimate_rows(end - begin, [&](float* features) {
      std::copy_n(&_background[begin * _width], (end - begin) * _width, features);
    });
    std::copy_n(estimates.const_data_ptr<double>(), estimates.numel(),
                &_background_estimates[begin * _target.width()]);
  });
}

Contributions ShapleySampler::explain(std::span<const float> row) const {
  const at::Tensor own = estimate_rows(1, [&](float* features) { std::ranges::copy(row, features); });
  const std::span outputs(own.const_data_ptr<double>(), own.numel());
  Contributions result{.values = std::vector<double>(_sources.size())};
  result.label = outputs.size() == 2 ? _target.positive : std::ranges::max_element(outputs) - outputs.begin();
  result.prediction = outputs[result.label];

  const std::vector<Step> steps = steps_to(row);
  const std::vector<double> estimates = estimate_steps(row, steps, result.label);
  for (std::size_t permutation = 0, step = 0; permutation < _permutations; ++permutation) {
    double before = _background_estimates[(permutation / 2 * outputs.size()) + result.label];
    result.base += before;
    for (; step < steps.size() && steps[step].permutation == permutation; ++step) {
      // The last step reaches the row itself, though another batch may round it differently.
      const bool is_last = step + 1 == steps.size() || steps[step + 1].permutation != permutation;
      const double after = is_last ? result.prediction : estimates[step];
      result.values[steps[step].source] += after - before;
      before = after;
    }
  }
  result.base /= static_cast<double>(_permutations);
  for (double& value : result.values) value /= static_cast<double>(_permutations);
  if (!std::isfinite(std::accumulate(result.values.begin(), result.values.end(), result.base))) {
    throw std::runtime_error("the model gave a prediction that is not a number; its training had failed.");
  }
  return result;
}

std::span<const float> ShapleySampler::background_of(std::size_t permutation) const {
  return std::span(_background).subspan(permutation / 2 * _width, _width);
}

/// A column in which the background has the row's own value changes nothing, and needs no step.
std::vector<ShapleySampler::Step> ShapleySampler::steps_to(std::span<const float> row) const {
  require_memory(_permutations * _sources.size() * (sizeof(Step) + sizeof(double)));
  std::vector<Step> steps;
  steps.reserve(_permutations * _sources.size());
  for (std::uint32_t permutation = 0; permutation < _permutations; ++permutation) {
    const std::span<const float> background = background_of(permutation);
    const auto differs = [&](const SourceColumn::Features& own) {
      return !std::ranges::equal(row.subspan(own.first, own.count), background.subspan(own.first, own.count));
    };
    const std::vector<std::uint32_t>& order = _orders[permutation / 2];
    for (std::size_t i = 0; i < order.size(); ++i) {
      const std::uint32_t source = order[permutation % 2 == 0 ? i : order.size() - 1 - i];
      if (std::ranges::any_of(_sources[source].features, differs)) steps.push_back({permutation, source});
    }
  }
  return steps;
}

std::vector<double> ShapleySampler::estimate_steps(std::span<const float> row, std::span<const Step> steps,
                                                   std::size_t label) const {
  std::vector<double> all(steps.size());
  std::vector<float> mixed(_width);
  run_in_pieces(steps.size(), _rows_at_once, [&](std::size_t begin, std::size_t end) {
    give_way();
    const at::Tensor estimates = estimate_rows(end - begin, [&](float* features) {
      const std::size_t start =
          std::ranges::lower_bound(steps, steps[begin].permutation, {}, &Step::permutation) - steps.begin();
      for (std::size_t step = start; step < end; ++step) {
        const auto [permutation, source] = steps[step];
        if (step == start || steps[step - 1].permutation != permutation) {
          std::ranges::copy(background_of(permutation), mixed.begin());
        }
        for (const auto [first, count] : _sources[source].features) {
          std::copy_n(&row[first], count, &mixed[first]);
        }
        if (step >= begin) features = std::ranges::copy(mixed, features).out;
      }
    });
    for (std::size_t step = begin; step < end; ++step) {
      all[step] = estimates.const_data_ptr<double>()[((step - begin) * _target.width()) + label];
    }
  });
  return all;
}

at::Tensor ShapleySampler::estimate_rows(std::size_t rows, const std::function<void(float*)>& fill) const {
  const at::Tensor features =
      at::empty({static_cast<std::int64_t>(rows), static_cast<std::int64_t>(_width)}, at::kFloat);
  fill(features.data_ptr<float>());
  return _estimate(features).narrow(1, _first_output, _target.width()).cpu().contiguous();
}

}  // namespace zoo::tabular
