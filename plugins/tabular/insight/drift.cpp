#include "plugins/tabular/insight/drift.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <string>

#include "plugins/tabular/insight/sources.h"
#include "plugins/tabular/output/writer.h"
#include "zoo/memory.h"
#include "zoo/random.h"

namespace zoo::tabular {
namespace {

/// In the share of the rows. A normal distribution gets there by moving 0.4 of its deviation.
constexpr double least_gap = 0.15;
constexpr double chance_of_false_alarm = 0.001;
constexpr std::size_t drifts_told_in_full = 10;

struct Drift {
  double gap = 0;
  std::string change;
  std::string column;
};

std::string whole_percent(double share) {
  return cat(std::lround(100 * std::clamp(share, 0.0, 1.0)), '%');
}

/// How a column's cells lie among the values of its Distribution.
class ColumnTally {
 public:
  explicit ColumnTally(const Column& column) : _column(column) {
    // New dates are expected to be later, and one batch of them to be of one day.
    const std::span<const double> values = column.distribution.values;
    for (const double value : values.first(column.part == DatePart::None ? values.size() : 0)) {
      // Training kept its numbers as floats, and equal ones must still be equal.
      const double slack = column.is_categorical() ? 0.5
                                                   : (1e-4 * column.scale) + (1e-9 * std::abs(value)) +
                                                         (1e-6 * std::abs(value - column.centre));
      _lows.push_back(value - slack);
      _highs.push_back(value + slack);
    }
    _below.resize(_lows.size() + 1);
    _at_most.resize(_lows.size() + 1);
  }

  void add(double value, double weight) {
    if (std::isnan(value)) return;
    _present += weight;
    // Counting has no branch to mispredict, as a search would.
    _below[std::ranges::count_if(_lows, [&](double low) { return low <= value; })] += weight;
    _at_most[std::ranges::count_if(_highs, [&](double high) { return high < value; })] += weight;
  }

  /// Once, between the last `add` and `judge`.
  void accumulate() {
    std::partial_sum(_below.begin(), _below.end(), _below.begin());
    std::partial_sum(_at_most.begin(), _at_most.end(), _at_most.begin());
  }

  /// `weight` is that of all rows, and `rows` as many equal ones as would tell as much.
  std::optional<Drift> judge(double weight, double rows, std::size_t columns) const {
    const Distribution& trained = _column.distribution;
    if (trained.rows == 0) return std::nullopt;
    // By the inequality of Dvoretzky, Kiefer and Wolfowitz, for each of two tests of each column.
    const auto is_beyond_chance = [&](double gap, double now, double before) {
      const double tests = 2 * static_cast<double>(columns);
      return 2 * gap * gap > std::log(2 * tests / chance_of_false_alarm) * ((1 / now) + (1 / before));
    };
    const auto trained_rows = static_cast<double>(trained.rows);
    const double missing = 1 - (_present / weight);
    if (const double gap = std::abs(missing - trained.missing);
        gap > least_gap && is_beyond_chance(gap, rows, trained_rows)) {
      return Drift{gap, cat("is missing in ", whole_percent(missing), " of the rows, against ",
                            whole_percent(trained.missing))};
    }
    if (_lows.empty() || _present == 0) return std::nullopt;
    Drift drift = _column.is_categorical() ? compare_categories() : compare_numbers();
    const double coarseness = trained.shares.empty() ? trained.share(0) / 2 : 0;
    if (drift.gap <= least_gap || !is_beyond_chance(drift.gap - coarseness, rows * (1 - missing),
                                                    trained_rows * (1 - trained.missing))) {
      return std::nullopt;
    }
    return drift;
  }

 private:
  Drift compare_numbers() const {
    const Distribution& trained = _column.distribution;
    struct {
      double now = 0;
      double before = 0;
      double value = 0;
      bool is_higher = false;
    } widest;
    const auto consider = [&](double now, double before, double value, bool is_higher) {
      if (now - before > widest.now - widest.before) widest = {now, before, value, is_higher};
    };
    double before = 0;
    for (std::size_t i = 0; i < _lows.size(); ++i) {
      consider(_below[i] / _present, before, trained.values[i], false);
      before += trained.share(i);
      consider(1 - (_at_most[i] / _present), 1 - before, trained.values[i], true);
    }
    const double gap = widest.now - widest.before;
    if (gap <= least_gap) return {};
    const bool is_percent = _column.notation.is_percent();
    return {gap, cat("is ", widest.is_higher ? "above " : "below ", std::setprecision(12),
                     is_percent ? 100 * widest.value : widest.value, is_percent ? "%" : "", " in ",
                     whole_percent(widest.now), " of its filled cells, against ",
                     trained.shares.empty() ? "about " : "", whole_percent(widest.before))};
  }

  Drift compare_categories() const {
    const Distribution& trained = _column.distribution;
    Drift widest;
    const auto consider = [&](double now, double before, const std::string& what) {
      if (std::abs(now - before) <= widest.gap) return;
      widest = {std::abs(now - before), cat("is ", what, " in ", whole_percent(now), " of the rows, against ",
                                            whole_percent(before))};
    };
    double others_now = 1;
    double others_before = 1;
    for (std::size_t i = 0; i < _lows.size(); ++i) {
      const double now = (_at_most[i] - _below[i]) / _present;
      const std::string& category = _column.categories.at(static_cast<std::size_t>(trained.values[i]) - 1);
      consider(now, trained.share(i), category.empty() ? "missing" : quote(category));
      others_now -= now;
      others_before -= trained.share(i);
    }
    consider(others_now, others_before, "a rare or new category");
    return widest;
  }

  const Column& _column;
  std::vector<double> _lows;  // Around each value.
  std::vector<double> _highs;
  std::vector<double> _below;  // These three are sums of weights.
  std::vector<double> _at_most;
  double _present = 0;
};

class FileTally {
 public:
  explicit FileTally(const Schema& schema) : _sources(source_columns(schema)) {
    require_memory(_sources.size() * 1024);
    for (const SourceColumn& source : _sources) _columns.emplace_back(schema.columns[source.leading]);
  }

  void add(const DriftSample& sample) {
    _is_whole = sample.is_whole;
    auto value = sample.values.begin();
    for (const double weight : sample.weights) {
      for (ColumnTally& column : _columns) column.add(*value++, weight);
      _weight += weight;
      _squared_weights += weight * weight;
    }
  }

  void report(const std::string& file) {
    const double rows = _weight * _weight / _squared_weights;
    if (!*_is_whole || rows < least_rows_for_drift) return;
    std::vector<Drift> drifts;
    for (std::size_t i = 0; i < _columns.size(); ++i) {
      _columns[i].accumulate();
      if (const std::optional<Drift> drift = _columns[i].judge(_weight, rows, _columns.size())) {
        drifts.emplace_back(*drift).column = quote(_sources[i].name);
      }
    }
    if (drifts.empty()) return;
    std::ranges::stable_sort(drifts, std::greater(), &Drift::gap);
    std::string lines;
    std::vector<std::string> further;
    for (std::size_t told = 0; const Drift& drift : drifts) {
      if (++told > drifts_told_in_full) {
        further.push_back(drift.column);
      } else {
        lines += cat("\n  ", drift.column, ' ', drift.change, " in training");
      }
    }
    warn(file, ": ", count_of(std::ssize(drifts), "column has", "columns have"),
         " drifted from the training data, so the predictions may be worse than validation showed:", lines,
         further.empty() ? "" : "\n  Also " + join(further, ", ", 20));
  }

 private:
  std::vector<SourceColumn> _sources;
  std::vector<ColumnTally> _columns;
  std::shared_ptr<const bool> _is_whole;
  double _weight = 0;
  double _squared_weights = 0;
};

class DriftWatcher : public ResultWriter {
 public:
  DriftWatcher(const Schema& schema, std::unique_ptr<ResultWriter> plain)
      : _schema(schema), _plain(std::move(plain)) {}

  void write(const std::any& result) override {
    _plain->write(result);
    const auto* const estimates = std::any_cast<Estimates>(&result);
    if (estimates == nullptr || estimates->sample.weights.empty()) return;
    _files.try_emplace(estimates->file, _schema).first->second.add(estimates->sample);
  }

  void finish() override {
    _plain->finish();
    for (auto& [file, tally] : _files) tally.report(file);
  }

  bool needs_all() const override { return _plain->needs_all(); }

 private:
  const Schema& _schema;
  std::unique_ptr<ResultWriter> _plain;
  std::map<std::string, FileTally> _files;
};

}  // namespace

double drift_weight(std::int64_t line, std::size_t columns) {
  const double all_taken = std::clamp(100'000 / static_cast<double>(columns), 100.0, 1000.0);
  const double weight = std::max(static_cast<double>(line) / all_taken, 1.0);
  return Random({static_cast<std::uint64_t>(line)}).uniform() * weight < 1 ? weight : 0;
}

std::unique_ptr<ResultWriter> make_drift_watcher(const Schema& schema, std::unique_ptr<ResultWriter> plain) {
  return std::make_unique<DriftWatcher>(schema, std::move(plain));
}

}  // namespace zoo::tabular
