#include "plugins/tabular/portfolio.h"

#include <algorithm>
#include <cmath>

#include "plugins/tabular/presets.h"
#include "plugins/tabular/settings.h"
#include "plugins/tabular/trees/objectives.h"
#include "zoo/parallel.h"
#include "zoo/text.h"

namespace zoo::tabular {
namespace {

/// From here on, a part of an epoch is worth more to a network than many are on a small table.
constexpr double very_many_rows = 100'000;

struct TreeRecipe {
  const char* name;
  int leaves;
  int leaf_rows;
  double column_share;
  bool splits_at_random = false;
  bool prefers_log_link = false;
};

/// Sizes each kind of candidate for one table. The costs are rough fits to one core with AVX2.
class Sizing {
 public:
  /// `effort` scales the work against that of a run without a time limit.
  Sizing(const Context& context, const Schema& schema, std::size_t rows, double effort)
      : _schema(schema),
        _rows(static_cast<double>(rows)),
        _effort(effort),
        _has_own_loss(context.loss != nullptr) {
    for (const Column& column : schema.columns) {
      _numbers += column.is_numeric() ? 1 : 0;
      _categories += column.is_categorical() ? 1 : 0;
      _texts += column.is_free_text() ? 1 : 0;
      _entries += static_cast<double>(column.categories.size() + (2 * column.ngrams.size()));
      _flags += static_cast<double>(std::min<std::size_t>(column.categories.size(), 16) +
                                    std::min<std::size_t>(column.ngrams.size(), 128));
    }
    for (const Target& target : schema.targets) _trees_per_round += target.width() > 2 ? target.width() : 1;
  }

  zoo::Candidate trees(const TreeRecipe& recipe) const {
    const double rate = std::clamp((recipe.splits_at_random ? 0.05 : 0.04) / _effort, 0.01, 0.15);
    const double patience = std::ceil(std::max(0.25 / rate, 3.0));
    const double inputs = _numbers + (0.3 * _flags);
    const double per_tree =
        (recipe.leaves * (12e-6 + (0.7e-6 * inputs))) + (_rows * (130e-9 + (5e-9 * inputs)));
    const auto features = static_cast<double>(_schema.feature_count());
    return linked({.name = recipe.name,
                   .values = {{"model.network", "trees"},
                              {"model.leaves", cat(recipe.leaves)},
                              {"model.leaf_rows", cat(recipe.leaf_rows)},
                              {"model.column_share", cat(recipe.column_share)},
                              {"model.random_splits", recipe.splits_at_random ? "true" : "false"},
                              {"optimizer.lr", cat(rate)},
                              {"trainer.max_epochs", cat(std::ceil(10 / rate))},
                              {"trainer.patience", cat(patience)}},
                   .seconds = 10 * per_tree * static_cast<double>(_trees_per_round),
                   .passes = ((_schema.has_classes() ? 1.2 : 3) / rate) + patience,
                   .bytes_per_example = (4 * features) + (6 * (_numbers + _flags)) +
                                        (64 * static_cast<double>(_schema.output_count()))},
                  recipe.prefers_log_link, 0.3);
  }

  zoo::Candidate linear() const {
    return linked(network("linear", linear_values(), {.epochs = 12, .steps = 600}, 350e-6 + (4e-9 * _entries),
                          30e-9 * static_cast<double>(_schema.feature_count())),
                  true, 0.3);
  }

  zoo::Candidate realmlp() const {
    SettingValues values = realmlp_values();
    if (!_schema.has_classes()) {
      values["optimizer.lr"] = "0.09";
      values["optimizer.weight_decay"] = "0.02";
      values["model.dropout"] = "0.01";
    } else if (_rows < 5000) {
      values["model.dropout"] = "0.1";
    }
    return linked(network("realmlp", values, {.epochs = 32, .steps = 900}, 1.1e-3 + (30e-9 * _entries),
                          hidden_seconds(4) + (0.15e-6 * _numbers)),
                  true, 0.8);
  }

  zoo::Candidate tabm() const {
    SettingValues values = tabm_values();
    values["model.members"] = "4";
    values["trainer.ema"] = "0.98";
    return network("tabm", values, {.epochs = 14, .steps = 500}, 1.3e-3 + (30e-9 * _entries),
                   4 * hidden_seconds(8));
  }

  /// Its cost hardly grows with the columns.
  zoo::Candidate tabnet() const {
    return network("tabnet", tabnet_values(), {.epochs = 30, .steps = 600}, 0.4e-3 + (10e-9 * _entries),
                   3e-6 + (25e-9 * (_numbers + _categories)));
  }

 private:
  struct Length {
    double epochs;
    double steps;  // The fewest, for a small table.
  };

  double hidden_seconds(double per_number) const {
    return 6 * 128 * ((per_number * _numbers) + (8 * _categories) + (16 * _texts) + 256) / 45e9;
  }

  zoo::Candidate network(const char* name, SettingValues values, Length length, double per_step,
                         double per_row) const {
    const double batch = std::clamp(std::exp2(std::round(std::log2(2 * std::sqrt(_rows)))), 128.0, 1024.0);
    const double steps_per_epoch = std::ceil(_rows / batch);
    const double usual =
        std::max(length.epochs * std::min(std::sqrt(20'000 / _rows), 1.0), length.steps / steps_per_epoch);
    const double epochs = std::ceil(usual * std::max(_effort, 0.5));
    values["trainer.batch_size"] = cat(batch);
    values["trainer.max_epochs"] = cat(epochs);
    values.erase("trainer.max_steps");
    values["trainer.patience"] = "5";
    values["trainer.valid_every"] = cat(std::ceil(epochs * steps_per_epoch / 16));
    return {name, std::move(values), (steps_per_epoch * per_step) + (_rows * per_row), epochs};
  }

  /// Amounts that vary by more than `spread` of their mean are often products of their causes.
  zoo::Candidate linked(zoo::Candidate candidate, bool is_wanted, double spread) const {
    const bool suits = std::ranges::all_of(_schema.targets, [&](const Target& target) {
      return !target.has_classes() && target.least >= 0 && target.scale > spread * target.typical[0];
    });
    if (is_wanted && suits && !_has_own_loss) candidate.values["trainer.loss"] = "poisson";
    return candidate;
  }

  const Schema& _schema;
  double _rows;
  double _effort;
  bool _has_own_loss;
  double _numbers = 0;
  double _categories = 0;
  double _texts = 0;
  double _entries = 0;  // In the tables of embeddings.
  double _flags = 0;    // See TreeInputs.
  std::int64_t _trees_per_round = 0;
};

std::vector<zoo::Candidate> candidates_at(const Context& context, const Schema& schema, std::size_t rows,
                                          double effort) {
  const Sizing sized(context, schema, rows, effort);
  std::vector<zoo::Candidate> all{
      sized.trees({"trees", 31, 10, 0.4}),
      sized.linear(),
      sized.realmlp(),
      sized.trees({"extra_trees", 63, 3, 0.7, /*splits_at_random=*/true}),
      sized.trees({"small_trees", 8, 5, 0.25, /*splits_at_random=*/false, /*prefers_log_link=*/true}),
      sized.tabm()};
  if (static_cast<double>(rows) >= very_many_rows) all.insert(all.begin() + 2, sized.tabnet());
  if (context.loss != nullptr && !trees_know(*context.loss)) {
    std::erase_if(all, [](const zoo::Candidate& one) { return one.values.at("model.network") == "trees"; });
  }
  return all;
}

}  // namespace

std::vector<zoo::Candidate> plan_portfolio(const Context& context, const Schema& schema, std::size_t rows) {
  std::vector<zoo::Candidate> all = candidates_at(context, schema, rows, 1);
  const std::optional<double> limit = context.settings.optional_real("trainer.max_time");
  if (!limit) return all;

  // In passes over all the rows, which each fold but one adds up to.
  const double budget =
      *limit * static_cast<double>(thread_count()) / (context.settings.real("trainer.folds") - 1);
  double usual = 0;
  for (const zoo::Candidate& one : all) usual += one.seconds * one.passes;
  // Short of time, it is better to hurry each a little and leave some out than to hurry all a lot.
  const double ratio = budget / usual;
  all = candidates_at(context, schema, rows, ratio < 1 ? std::sqrt(ratio) : std::clamp(ratio / 6, 1.0, 4.0));
  if (static_cast<double>(rows) < very_many_rows) return all;
  for (zoo::Candidate& one : all) {
    if (one.bytes_per_example == 0) one.passes = std::min(one.passes, budget / one.seconds);
  }
  return all;
}

}  // namespace zoo::tabular
