#include "tools/report/diagnostics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "core/base/format.h"
#include "zoo/text.h"

namespace zoo::report {
namespace {

constexpr std::size_t most_drawn_classes = 6;
constexpr std::size_t most_matrix_classes = 30;
constexpr std::size_t most_drawn_examples = 500;
constexpr std::size_t usual_bin_rows = 20;
constexpr std::size_t least_bin_rows = 5;  // Fewer would give an example away.
constexpr double curve_resolution = 0.002;

/// An estimate, with 1 or 0 for whether it is about the true class, or with its residual.
struct Scored {
  double estimate;
  double outcome;
};

void add_point(Plot::Series& series, double x, double y) {
  series.x.push_back(x);
  series.y.push_back(y);
}

double mean_of(std::span<const Scored> rows, double Scored::* field) {
  double sum = 0;
  for (const Scored& row : rows) sum += row.*field;
  return sum / static_cast<double>(rows.size());
}

double quantile_of(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - std::floor(place));
}

std::vector<double> sorted_outcomes(std::span<const Scored> rows) {
  std::vector<double> outcomes(rows.size());
  std::ranges::transform(rows, outcomes.begin(), &Scored::outcome);
  std::ranges::sort(outcomes);
  return outcomes;
}

/// Of about equal size, but equal estimates stay together. The rows are sorted by them.
std::vector<std::span<const Scored>> quantile_bins(std::span<const Scored> rows, std::size_t most) {
  const std::size_t count = std::clamp<std::size_t>(rows.size() / usual_bin_rows, 2, most);
  std::vector<std::span<const Scored>> bins;
  auto first = rows.begin();
  for (std::size_t bin = 1; bin <= count; ++bin) {
    const double edge = rows[bin * (rows.size() - 1) / count].estimate;
    const auto end = std::ranges::upper_bound(rows, edge, {}, &Scored::estimate);
    if (end > first) bins.emplace_back(first, end);
    first = end;
  }
  return bins;
}

/// Without the points that lie too near the one before to be seen.
Plot::Series thinned(const Plot::Series& curve) {
  Plot::Series kept{curve.name};
  for (std::size_t i = 0; i < curve.x.size(); ++i) {
    const auto is_near = [&](std::size_t point) {
      return std::hypot(curve.x[point] - kept.x.back(), curve.y[point] - kept.y.back()) < curve_resolution;
    };
    if (i == 0 || i + 1 == curve.x.size() || !is_near(i) || !is_near(i + 1)) {
      add_point(kept, curve.x[i], curve.y[i]);
    }
  }
  return kept;
}

/// Each class against the rest.
class ClassCharts {
 public:
  /// The rows are sorted by their estimates, and have both outcomes.
  void add(const std::string& name, std::span<const Scored> rows) {
    add_rankings(name, rows);
    Plot::Series& curve = _calibration.plot.series.emplace_back(Plot::Series{name});
    for (const std::span<const Scored> bin : quantile_bins(rows, 10)) {
      add_point(curve, mean_of(bin, &Scored::estimate), mean_of(bin, &Scored::outcome));
      _highest = std::max({_highest, curve.x.back(), curve.y.back()});
    }
    const double share = mean_of(rows, &Scored::outcome);
    _precision.guide = Plot::Series{"chance", {0, 1}, {share, share}};
    if (_precision.plot.series.size() > 1) _precision.guide.reset();  // Each class has its own.
  }

  std::vector<Chart> take() {
    // The probabilities of a rare class would huddle in a corner.
    const double end = _highest > 0.01 ? round_step(_highest) : 0.01;
    _calibration.guide = Plot::Series{"ideal", {0, end}, {0, end}};
    return {std::move(_roc), std::move(_precision), std::move(_calibration)};
  }

 private:
  void add_rankings(const std::string& name, std::span<const Scored> rows) {
    const auto positives = static_cast<double>(std::ranges::count(rows, 1.0, &Scored::outcome));
    const double negatives = static_cast<double>(rows.size()) - positives;
    Plot::Series roc{name, {0}, {0}};
    Plot::Series steps{name};
    double area = 0;
    double average_precision = 0;
    double hits = 0;
    for (std::size_t taken = 1; taken <= rows.size(); ++taken) {
      const std::size_t row = rows.size() - taken;
      hits += rows[row].outcome;
      if (row > 0 && rows[row - 1].estimate == rows[row].estimate) continue;
      const double false_rate = (static_cast<double>(taken) - hits) / negatives;
      const double precision = hits / static_cast<double>(taken);
      const double recall = hits / positives;
      const double earlier_recall = roc.y.back();
      area += (false_rate - roc.x.back()) * (recall + earlier_recall) / 2;
      average_precision += (recall - earlier_recall) * precision;
      add_point(roc, false_rate, recall);
      // In steps, whose area is the average precision. A slope would promise too much.
      if (recall > earlier_recall) add_point(steps, earlier_recall, precision);
      add_point(steps, recall, precision);
    }
    _roc.plot.series.push_back(thinned(roc));
    _roc.remarks.push_back("AUC " + format_number(area));
    _precision.plot.series.push_back(thinned(steps));
    _precision.remarks.push_back("average precision " + format_number(average_precision));
  }

  Chart _roc{.plot = {"ROC", "false positive rate", "true positive rate"},
             .guide = Plot::Series{"chance", {0, 1}, {0, 1}}};
  Chart _precision{.plot = {"Precision and recall", "recall", "precision"}, .x = {0, 1}, .y = {0, 1}};
  Chart _calibration{.plot = {"Calibration", "mean predicted probability", "share that has the class"},
                     .marks_points = true};
  double _highest = 0;
};

/// Past the model's classes for any that it does not know.
std::size_t class_at(const Outcomes& outcomes, std::size_t row) {
  return static_cast<std::size_t>(
      std::min(outcomes.truths[row], static_cast<double>(outcomes.classes.size())));
}

void add_class_charts(Section& section, const Outcomes& outcomes) {
  const std::size_t classes = outcomes.classes.size();
  const std::size_t size = outcomes.truths.size();
  std::vector<std::size_t> counts(classes + 1);
  for (std::size_t row = 0; row < size; ++row) ++counts[class_at(outcomes, row)];
  std::vector<std::size_t> drawn;
  for (std::size_t i = classes == 2 ? 1 : 0; i < classes; ++i) {
    if (counts[i] > 0 && counts[i] < size) drawn.push_back(i);
  }
  if (drawn.empty()) {
    section.note += " There are no curves: they need examples both of a class and of others.";
    return;
  }
  if (drawn.size() > most_drawn_classes) {
    std::ranges::stable_sort(drawn, std::greater(), [&](std::size_t i) { return counts[i]; });
    drawn.resize(most_drawn_classes);
    std::ranges::sort(drawn);
  }
  if (classes > 2) {
    section.note += drawn.size() == classes ? " Each class stands against the rest."
                                            : cat(" The ", drawn.size(), " commonest of ",
                                                  with_commas(std::ssize(outcomes.classes)),
                                                  " classes each stand against the rest.");
  }
  ClassCharts charts;
  std::vector<Scored> rows(size);
  for (const std::size_t own : drawn) {
    for (std::size_t row = 0; row < size; ++row) {
      rows[row] = {outcomes.estimates[(row * classes) + own], class_at(outcomes, row) == own ? 1.0 : 0.0};
    }
    std::ranges::sort(rows, {}, &Scored::estimate);
    charts.add(outcomes.classes[own], rows);
  }
  section.charts = charts.take();
}

View confusion_matrix(const Outcomes& outcomes, std::string_view noun) {
  const std::vector<std::string>& classes = outcomes.classes;
  const std::size_t size = classes.size();
  std::vector<std::vector<std::int64_t>> counts(size + 1, std::vector<std::int64_t>(size));
  for (std::size_t row = 0; row < outcomes.truths.size(); ++row) {
    ++counts[class_at(outcomes, row)][outcomes.choices[row]];
  }
  View view{cat("Confusion matrix of ", count_of(std::ssize(outcomes.truths), noun)), {"true \\ predicted"}};
  view.header.insert(view.header.end(), classes.begin(), classes.end());
  for (std::size_t truth = 0; truth <= size; ++truth) {
    const double sum = std::accumulate(counts[truth].begin(), counts[truth].end(), 0.0);
    if (truth == size && sum == 0) break;
    auto& cells =
        view.rows.emplace_back(1, View::Cell{truth < size ? classes[truth] : "(unknown to the model)"});
    for (const std::int64_t count : counts[truth]) {
      cells.push_back({with_commas(count), static_cast<double>(count) / std::max(sum, 1.0)});
    }
  }
  return view;
}

/// The rows are sorted by their estimates.
Chart residuals_by_prediction(std::span<const Scored> rows, bool shows_examples) {
  Plot::Series mean{"mean"};
  Plot::Series high{"90th percentile"};
  Plot::Series low{"10th percentile"};
  for (const std::span<const Scored> bin : quantile_bins(rows, 20)) {
    if (bin.size() < least_bin_rows) continue;
    const double prediction = mean_of(bin, &Scored::estimate);
    const std::vector<double> residuals = sorted_outcomes(bin);
    add_point(mean, prediction, mean_of(bin, &Scored::outcome));
    add_point(high, prediction, quantile_of(residuals, 0.9));
    add_point(low, prediction, quantile_of(residuals, 0.1));
  }
  Plot::Series examples{.name = "examples", .is_line = false};
  const std::size_t count = shows_examples ? std::min(rows.size(), most_drawn_examples) : 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Scored& row = rows[i * rows.size() / count];
    add_point(examples, row.estimate, row.outcome);
  }
  Chart chart{.plot = {"Residuals", "prediction", "target less prediction", {mean, high, low, examples}},
              .marks_points = true};
  Range reach;
  for (const Plot::Series& series : chart.plot.series) {
    for (const double prediction : series.x) reach.add(prediction);
  }
  chart.guide = Plot::Series{"", {reach.low, reach.high}, {0, 0}};
  return chart;
}

/// Outliers would squeeze the others into one bar, so the outermost hundredth may lie beyond it.
Chart residual_histogram(std::span<const Scored> rows) {
  const std::vector<double> residuals = sorted_outcomes(rows);
  const auto size = static_cast<double>(residuals.size());
  const double low = quantile_of(residuals, 0.005);
  const double high = quantile_of(residuals, 0.995);
  const double bars = std::clamp(2 * std::sqrt(size), 8.0, 50.0);
  const double width = round_step(std::max({(high - low) / bars, 1e-6 * std::abs(high), 1e-12}));
  const std::int64_t first = std::llround(std::floor(low / width));
  Plot::Series outline{"", {static_cast<double>(first) * width}, {0}};
  double tallest = 0;
  for (std::int64_t bar = first; static_cast<double>(bar) * width <= high; ++bar) {
    const double left = static_cast<double>(bar) * width;
    const double right = static_cast<double>(bar + 1) * width;
    const auto count = std::ranges::lower_bound(residuals, right) - std::ranges::lower_bound(residuals, left);
    add_point(outline, left, static_cast<double>(count) / size);
    add_point(outline, right, outline.y.back());
    tallest = std::max(tallest, outline.y.back());
  }
  add_point(outline, outline.x.back(), 0);
  return {.plot = {"Spread of the residuals", "target less prediction", "share of the examples", {outline}},
          .guide = Plot::Series{"", {0, 0}, {0, tallest}}};
}

}  // namespace

void add_diagnostics(Section& section, const Outcomes& outcomes, std::string_view noun, bool shows_examples) {
  if (outcomes.undefined > 0) {
    section.note += cat(" Left out for a value that is not finite: ",
                        with_commas(static_cast<std::int64_t>(outcomes.undefined)), '.');
  }
  if (outcomes.truths.empty()) return;
  if (!outcomes.classes.empty()) {
    add_class_charts(section, outcomes);
    if (outcomes.classes.size() <= most_matrix_classes) {
      section.views.push_back(confusion_matrix(outcomes, noun));
    }
    return;
  }
  if (outcomes.truths.size() < 2 * least_bin_rows && !shows_examples) {
    section.note +=
        " That is too few to draw their residuals without showing the examples, as --examples does.";
    return;
  }
  std::vector<Scored> rows(outcomes.truths.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows[row] = {outcomes.estimates[row], outcomes.truths[row] - outcomes.estimates[row]};
  }
  std::ranges::sort(rows, {}, &Scored::estimate);
  section.charts = {residuals_by_prediction(rows, shows_examples), residual_histogram(rows)};
}

}  // namespace zoo::report
