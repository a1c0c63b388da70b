#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <set>

#include "core/metrics/built_in.h"
#include "core/metrics/state.h"

namespace zoo {
namespace {

/// Calls `visit(label, probabilities)` for each row. A label beyond the probabilities is a class that the
/// model does not know, and so gives no chance.
template <typename Visit>
void for_each_row(const Observations& batch, const Visit& visit) {
  const std::span<const double> labels = batch.values("label");
  const std::span<const double> probabilities = batch.values("probabilities");
  const std::size_t classes = batch.columns("probabilities");
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] < 0) throw std::logic_error("a task gave a negative label");
    visit(static_cast<std::size_t>(labels[row]), probabilities.subspan(row * classes, classes));
  }
}

struct ClassCounts {
  double actual = 0;
  double predicted = 0;
  double correct = 0;
  double log_loss = 0;
  double is_known = 0;  // 1 if the model has it.
};

using CountScore = double (*)(std::span<const ClassCounts>);

/// Any score that follows from a few counts per class.
class CountMetric : public Metric {
 public:
  explicit CountMetric(CountScore score) : _score(score) {}

  void update(const Observations& batch) override {
    _classes.resize(std::max(_classes.size(), batch.columns("probabilities")));
    for (ClassCounts& counts : std::span(_classes).first(batch.columns("probabilities"))) counts.is_known = 1;
    std::span<const double> decisions =
        batch.values(batch.contains("decision") ? "decision" : "probabilities");
    for_each_row(batch, [&](std::size_t label, std::span<const double> probabilities) {
      const std::span<const double> own = decisions.first(probabilities.size());
      decisions = decisions.subspan(own.size());
      const std::size_t predicted = std::ranges::max_element(own) - own.begin();
      const double chance = label < probabilities.size() ? probabilities[label] : 0;
      if (label >= _classes.size()) _classes.resize(label + 1);
      _classes[label].actual += 1;
      _classes[label].correct += predicted == label ? 1 : 0;
      _classes[label].log_loss -= std::log(std::max(chance, std::numeric_limits<double>::epsilon()));
      _classes[predicted].predicted += 1;
    });
  }

  double value() override {
    const bool saw_nan =
        std::ranges::any_of(_classes, [](const auto& counts) { return std::isnan(counts.log_loss); });
    return saw_nan ? NAN : _score(_classes);
  }

  std::string state() const override { return packed<ClassCounts>(_classes); }

  void merge(std::string_view other_state) override {
    const auto other = unpacked<ClassCounts>(other_state);
    _classes.resize(std::max(_classes.size(), other.size()));
    for (std::size_t i = 0; i < other.size(); ++i) {
      _classes[i].actual += other[i].actual;
      _classes[i].predicted += other[i].predicted;
      _classes[i].correct += other[i].correct;
      _classes[i].log_loss += other[i].log_loss;
      _classes[i].is_known = std::max(_classes[i].is_known, other[i].is_known);
    }
  }

 private:
  CountScore _score;
  std::vector<ClassCounts> _classes;
};

double per_row(std::span<const ClassCounts> classes, double ClassCounts::* field) {
  double sum = 0;
  double rows = 0;
  for (const ClassCounts& counts : classes) {
    sum += counts.*field;
    rows += counts.actual;
  }
  return sum / rows;
}

/// The mean over the classes for which `score` is defined.
template <typename Class, typename Score>
double macro_mean(std::span<Class> classes, const Score& score) {
  double sum = 0;
  double defined = 0;
  for (Class& one : classes) {
    const double value = score(one);
    if (std::isnan(value)) continue;
    sum += value;
    defined += 1;
  }
  return sum / defined;
}

double accuracy(std::span<const ClassCounts> classes) {
  return per_row(classes, &ClassCounts::correct);
}

double mean_log_loss(std::span<const ClassCounts> classes) {
  return per_row(classes, &ClassCounts::log_loss);
}

double balanced_accuracy(std::span<const ClassCounts> classes) {
  return macro_mean(classes, [](const ClassCounts& counts) { return counts.correct / counts.actual; });
}

bool is_binary(std::span<const ClassCounts> classes) {
  return std::ranges::count(classes, 1.0, &ClassCounts::is_known) == 2;
}

/// The share that is right of a class's `predicted` or `actual` rows, and 0 of none. With two classes, a row
/// of neither counts against the positive one.
double share_right(std::span<const ClassCounts> classes, double ClassCounts::* among) {
  if (!is_binary(classes)) {
    return macro_mean(classes, [&](const ClassCounts& counts) -> double {
      return counts.actual + counts.predicted == 0 ? NAN : counts.correct / std::max(counts.*among, 1.0);
    });
  }
  const ClassCounts& missed = classes[among == &ClassCounts::actual ? 1 : 0];
  double errors = missed.actual - missed.correct;
  for (const ClassCounts& counts : classes.subspan(2)) errors += counts.actual;
  return classes[1].correct / std::max(classes[1].correct + errors, 1.0);
}

double class_precision(std::span<const ClassCounts> classes) {
  return share_right(classes, &ClassCounts::predicted);
}

double class_recall(std::span<const ClassCounts> classes) {
  return share_right(classes, &ClassCounts::actual);
}

double f1(std::span<const ClassCounts> classes) {
  if (is_binary(classes)) {
    double errors = 0;  // False positives, false negatives, and the rows of neither class.
    for (const ClassCounts& counts : classes) errors += counts.actual - counts.correct;
    return 2 * classes[1].correct / ((2 * classes[1].correct) + errors);
  }
  return macro_mean(classes, [](const ClassCounts& counts) {
    return 2 * counts.correct / (counts.actual + counts.predicted);
  });
}

class BrierScore : public CountingMetric {
 public:
  BrierScore() : CountingMetric(2) {}

  void update(const Observations& batch) override {
    for_each_row(batch, [&](std::size_t label, std::span<const double> probabilities) {
      double squares = label < probabilities.size() ? 0 : 1;
      for (std::size_t i = 0; i < probabilities.size(); ++i) {
        squares += std::pow(probabilities[i] - (i == label ? 1 : 0), 2);
      }
      counts[0] += probabilities.size() == 2 ? squares / 2 : squares;
      counts[1] += 1;
    });
  }

  double value() override { return counts[0] / counts[1]; }
};

/// Its counts are each bin's probabilities less its hits, and then the rows.
class CalibrationError : public CountingMetric {
 public:
  CalibrationError() : CountingMetric(bins + 1) {}

  void update(const Observations& batch) override {
    for_each_row(batch, [&](std::size_t label, std::span<const double> probabilities) {
      const std::size_t judged =
          probabilities.size() == 2 ? 1 : std::ranges::max_element(probabilities) - probabilities.begin();
      const double chance = probabilities[judged];
      const std::size_t bin = chance > 0 ? static_cast<std::size_t>(std::min(chance * bins, bins - 1.0)) : 0;
      counts[bin] += chance - (judged == label ? 1 : 0);
      counts[bins] += 1;
    });
  }

  double value() override {
    double gaps = 0;
    for (const double gap : std::span(counts).first(bins)) gaps += std::abs(gap);
    return gaps / counts[bins];
  }

 private:
  static constexpr std::size_t bins = 10;
};

/// Keeps four bytes a row for two classes, and four a row and class for more.
class Auc : public Metric {
 public:
  enum class Curve : std::uint8_t { Roc, PrecisionRecall };

  explicit Auc(Curve curve) : _curve(curve) {}

  void update(const Observations& batch) override {
    const std::size_t classes = batch.columns("probabilities");
    const std::size_t first = classes == 2 ? 1 : 0;
    _classes.resize(classes - first);
    _kept.require(batch.values("probabilities").size() * sizeof(float));
    for_each_row(batch, [&](std::size_t label, std::span<const double> probabilities) {
      if (label >= classes && classes == 2) {
        ++_of_neither;
        return;
      }
      if (label >= classes) _unknown_classes.insert(static_cast<std::uint32_t>(label));
      for (std::size_t i = first; i < classes; ++i) {
        Scores& scores = _classes[i - first];
        push_within_budget(i == label ? scores.positive : scores.negative,
                           static_cast<float>(probabilities[i]));
      }
    });
  }

  double value() override {
    if (_of_neither > 0) {  // Each such row scores 0.
      const auto known = static_cast<double>(_classes[0].positive.size() + _classes[0].negative.size());
      return known == 0 ? 0 : area(_classes[0]) * known / (known + _of_neither);
    }
    // All rows tie at no chance, and none is ever found.
    std::vector<double> areas(_unknown_classes.size(), _curve == Curve::Roc ? 0.5 : 0);
    for (Scores& scores : _classes) areas.push_back(area(scores));
    return macro_mean(std::span(areas), std::identity());
  }

  std::string state() const override {
    std::string state;
    pack<std::uint32_t>(state, std::vector(_unknown_classes.begin(), _unknown_classes.end()));
    pack<double>(state, std::span(&_of_neither, 1));
    for (const Scores& scores : _classes) {
      pack<float>(state, scores.positive);
      pack<float>(state, scores.negative);
    }
    return state;
  }

  void merge(std::string_view other_state) override {
    std::vector<std::uint32_t> unknown;
    unpack(other_state, unknown);
    _unknown_classes.insert(unknown.begin(), unknown.end());
    std::vector<double> of_neither;
    unpack(other_state, of_neither);
    _of_neither += of_neither.at(0);
    for (std::size_t i = 0; !other_state.empty(); ++i) {
      if (i == _classes.size()) _classes.emplace_back();
      unpack(other_state, _classes[i].positive);
      unpack(other_state, _classes[i].negative);
    }
  }

 private:
  struct Scores {
    std::vector<float> positive;
    std::vector<float> negative;
  };

  double area(Scores& scores) const {
    const auto is_nan = [](float score) { return std::isnan(score); };
    if (std::ranges::any_of(scores.positive, is_nan) || std::ranges::any_of(scores.negative, is_nan)) {
      return NAN;
    }
    std::ranges::sort(scores.negative);
    return _curve == Curve::Roc ? chance_of_outscoring(scores) : average_precision(scores);
  }

  /// The mean over the positive rows of the precision among all that score at least as high.
  static double average_precision(Scores& scores) {
    std::ranges::sort(scores.positive);
    const auto at_least = [](const std::vector<float>& sorted, float score) {
      return static_cast<double>(sorted.end() - std::ranges::lower_bound(sorted, score));
    };
    double sum = 0;
    for (const float score : scores.positive) {
      const double found = at_least(scores.positive, score);
      sum += found / (found + at_least(scores.negative, score));
    }
    return sum / static_cast<double>(scores.positive.size());
  }

  /// That a positive row outscores a negative one; a tie counts half.
  static double chance_of_outscoring(const Scores& scores) {
    double wins = 0;
    for (const float score : scores.positive) {
      const auto [first_tie, last_tie] = std::ranges::equal_range(scores.negative, score);
      wins += static_cast<double>(first_tie - scores.negative.begin()) +
              (0.5 * static_cast<double>(last_tie - first_tie));
    }
    return wins / (static_cast<double>(scores.positive.size()) * static_cast<double>(scores.negative.size()));
  }

  Curve _curve;
  std::vector<Scores> _classes;
  std::set<std::uint32_t> _unknown_classes;
  double _of_neither = 0;  // Rows that have neither of two classes.
  KeptBytes _kept;
};

}  // namespace

std::vector<MetricSpec> classification_metrics() {
  const std::vector<std::string> needs{"label", "probabilities"};
  const auto of_decisions = [&](const char* name, const char* summary, CountScore score) {
    const auto create = [score] { return std::make_unique<CountMetric>(score); };
    return MetricSpec{name, summary, Goal::Maximise, needs, create, {"decision"}};
  };
  return {
      of_decisions("accuracy", "Share of rows whose predicted class is right.", accuracy),
      of_decisions("balanced_accuracy", "Mean of the classes' recalls.", balanced_accuracy),
      {"auc", "Area under the ROC curve; for many classes, the mean of one against the rest.", Goal::Maximise,
       needs, [] { return std::make_unique<Auc>(Auc::Curve::Roc); }},
      {"logloss", "Mean negative log probability of the right class.", Goal::Minimise, needs,
       [] { return std::make_unique<CountMetric>(mean_log_loss); }},
      of_decisions("f1", "F1 of the positive one of two classes; for many, the mean over classes.", f1),
      of_decisions("precision", "Share of the rows predicted positive that are; for many classes, the mean.",
                   class_precision),
      of_decisions("recall", "Share of the positive rows that are found; for many classes, the mean.",
                   class_recall),
      {"pr_auc", "Average precision; for many classes, the mean of one against the rest.", Goal::Maximise,
       needs, [] { return std::make_unique<Auc>(Auc::Curve::PrecisionRecall); }},
      {"brier", "Mean squared error of the probabilities.", Goal::Minimise, needs,
       [] { return std::make_unique<BrierScore>(); }},
      {"calibration_error", "Mean gap between probability and frequency, in ten bins.", Goal::Minimise, needs,
       [] { return std::make_unique<CalibrationError>(); }},
  };
}

}  // namespace zoo
