// Each column's effect, as partial dependence: the mean estimate when all rows are given one value of it.

#include <ATen/ATen.h>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <span>

#include "plugins/tabular/levels.h"
#include "plugins/tabular/table_task.h"
#include "zoo/device.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::tabular {
namespace {

constexpr std::size_t plots_of_one_target = 8;
constexpr std::size_t plots_of_several = 4;  // For each.
constexpr std::size_t most_plotted_targets = 6;
constexpr std::size_t most_plotted_classes = 6;
constexpr std::size_t least_shortlist = 16;
constexpr std::size_t most_blocks = 256;
constexpr std::int64_t most_averaged_rows = 256;
constexpr std::int64_t most_screened_rows = 128;
constexpr std::int64_t most_pass_features = 200'000;  // A wide table gets fewer rows.

struct VariedColumn {
  const Column* column;
  std::int64_t first;  ///< Of its features.
  /// A date's category of days, which would hold on to part of the other parts' effects.
  std::optional<std::int64_t> day;

  at::Tensor in(const at::Tensor& rows) const {
    return rows.narrow(1, first, static_cast<std::int64_t>(column->feature_count()));
  }
};

struct Dependence {
  const Column* column;
  Levels levels;
  at::Tensor means;  ///< [levels, outputs]
};

std::vector<VariedColumn> varied_columns(const Schema& schema) {
  std::vector<VariedColumn> varied;
  std::map<std::string, std::int64_t> days;
  for (std::int64_t first = 0; const Column& column : schema.columns) {
    if (column.part == DatePart::Day) {
      days[column.name] = first;
    } else if (!column.is_free_text()) {
      varied.push_back({&column, first});
    }
    first += static_cast<std::int64_t>(column.feature_count());
  }
  for (VariedColumn& one : varied) {
    if (days.contains(one.column->name)) one.day = days.at(one.column->name);
  }
  return varied;
}

/// Those of a target's outputs that are drawn: its value, the positive class, or the commonest classes.
std::vector<std::int64_t> plotted_outputs(const Target& target) {
  if (target.width() == 2) return {static_cast<std::int64_t>(target.positive)};
  std::vector<std::int64_t> outputs(target.width());
  std::iota(outputs.begin(), outputs.end(), 0);
  if (outputs.size() <= most_plotted_classes) return outputs;
  std::ranges::stable_sort(outputs, std::greater(), [&](std::int64_t i) { return target.typical.at(i); });
  outputs.resize(most_plotted_classes);
  std::ranges::sort(outputs);
  return outputs;
}

class Effects {
 public:
  Effects(const TableTask& task, const at::Tensor& features)
      : _task(task),
        _schema(task.setup.schema),
        _targets(std::span(_schema.targets).first(std::min(_schema.targets.size(), most_plotted_targets))),
        _features(features.to(at::kCPU, at::kFloat)) {}

  std::vector<Plot> plots() const {
    const std::size_t each = _targets.size() == 1 ? plots_of_one_target : plots_of_several;
    std::vector<Dependence> dependences;
    for (const VariedColumn& varied : shortlist(std::max(each * _targets.size(), least_shortlist))) {
      if (std::optional<Dependence> found = dependence_on(varied)) dependences.push_back(*std::move(found));
    }
    std::vector<Plot> plots;
    for (std::int64_t first = 0; const Target& target : _targets) {
      std::multimap<double, Plot, std::greater<>> by_size;
      for (const Dependence& dependence : dependences) {
        const at::Tensor own = dependence.means.narrow(1, first, target.width());
        const auto size = (own.amax(0) - own.amin(0)).max().item<double>();
        if (size > 0) by_size.emplace(size, plot_of(dependence, target, own));
      }
      for (std::size_t taken = 0; auto& [size, plot] : by_size) {
        if (taken++ < each) plots.push_back(std::move(plot));
      }
      first += target.width();
    }
    return plots;
  }

 private:
  at::Tensor first_rows(std::int64_t most) const {
    const std::int64_t count = std::clamp<std::int64_t>(most_pass_features / _features.size(1), 8, most);
    return _features.narrow(0, 0, std::min(count, _features.size(0)));
  }

  at::Tensor estimates(const at::Tensor& rows) const {
    std::vector<at::Tensor> pieces;
    const auto count = static_cast<std::size_t>(rows.size(0));
    run_in_pieces(count, count, [&](std::size_t begin, std::size_t end) {
      const at::Tensor piece =
          rows.slice(0, static_cast<std::int64_t>(begin), static_cast<std::int64_t>(end));
      pieces.push_back(_task.answer(to_device(piece)).cpu());
    });
    return at::cat(pieces);
  }

  /// The columns that move some target's estimates most when rows swap their values. Many columns are tried
  /// in blocks, and then those of the best blocks again, so the passes grow only with their logarithm.
  std::vector<VariedColumn> shortlist(std::size_t count) const {
    std::vector<VariedColumn> columns = varied_columns(_schema);
    if (columns.size() <= count) return columns;
    const at::Tensor rows = first_rows(most_screened_rows);
    const at::Tensor others = rows.roll(1, 0);
    const at::Tensor usual = estimates(rows);
    while (columns.size() > count) {
      const std::size_t blocks = std::min(columns.size(), most_blocks);
      const auto block = [&](std::size_t i) {
        return std::span(columns)
            .first((i + 1) * columns.size() / blocks)
            .subspan(i * columns.size() / blocks);
      };
      std::vector<at::Tensor> shifts;
      for (std::size_t i = 0; i < blocks; ++i) {
        const at::Tensor changed = rows.clone();
        for (const VariedColumn& varied : block(i)) varied.in(changed).copy_(varied.in(others));
        const at::Tensor shift = (estimates(changed) - usual).abs().mean(0).nan_to_num();
        for (std::int64_t first = 0; const Target& target : _targets) {
          shifts.push_back(
              shift.narrow(0, std::exchange(first, first + target.width()), target.width()).sum());
        }
      }
      const at::Tensor by_target = at::stack(shifts).view({-1, std::ssize(_targets)});
      const at::Tensor worth = (by_target / by_target.amax(0).clamp_min(1e-300)).amax(1);
      const at::Tensor best = std::get<1>(worth.topk(static_cast<std::int64_t>(count)));
      std::vector<VariedColumn> kept;
      for (const std::int64_t i : std::span(best.const_data_ptr<std::int64_t>(), count)) {
        std::ranges::copy(block(i), std::back_inserter(kept));
      }
      columns = std::move(kept);
    }
    return columns;
  }

  std::optional<Dependence> dependence_on(const VariedColumn& varied) const {
    const at::Tensor own = varied.in(_features).contiguous();
    Levels levels = levels_of(_schema, *varied.column,
                              {own.const_data_ptr<float>(), static_cast<std::size_t>(own.numel())});
    if (levels.x.size() < 2) return std::nullopt;
    const at::Tensor rows = first_rows(most_averaged_rows).clone();
    if (varied.day) rows.select(1, *varied.day).zero_();
    std::vector<at::Tensor> means;
    for (const at::Tensor& level : at::tensor(levels.features).view({-1, own.size(1)}).unbind()) {
      varied.in(rows).copy_(level);
      means.push_back(estimates(rows).mean(0));
    }
    return Dependence{varied.column, std::move(levels), at::stack(means)};
  }

  /// `means` are the target's own.
  Plot plot_of(const Dependence& dependence, const Target& target, const at::Tensor& means) const {
    const Levels& levels = dependence.levels;
    const std::string column = dependence.column->title();
    Plot plot{.title = cat("Effect of ", column, _schema.targets.size() > 1 ? " on " + target.name : ""),
              .x_label = levels.unit.empty() ? column : cat(column, " (", levels.unit, ')'),
              .y_label = cat(target.has_classes() ? "mean predicted probability for " : "mean predicted ",
                             target.name),
              .x_names = levels.names};
    for (const std::int64_t output : plotted_outputs(target)) {
      const at::Tensor y = means.select(1, output).contiguous();
      const std::span values(y.const_data_ptr<double>(), levels.x.size());
      plot.series.push_back({target.has_classes() ? target.classes[output] : "", levels.x,
                             std::vector<double>(values.begin(), values.end()), levels.is_ordered});
    }
    return plot;
  }

  const TableTask& _task;
  const Schema& _schema;
  std::span<const Target> _targets;
  at::Tensor _features;
};

}  // namespace

std::vector<Plot> TableTask::plots(const Batch& batch) {
  if (setup.schema.targets.empty()) return {};
  return Effects(*this, batch.tensors.at("features")).plots();
}

}  // namespace zoo::tabular
