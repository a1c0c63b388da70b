#include "tools/report/trials.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <set>

#include "zoo/text.h"

namespace zoo::report {
namespace {

constexpr std::size_t most_listed_trials = 200;

/// In rising order. None unless all are numbers.
std::vector<double> as_numbers(const std::set<std::string>& values, std::map<std::string, double>& places) {
  std::vector<double> numbers;
  for (const std::string& value : values) {
    double number = 0;
    const char* const end = value.data() + value.size();
    const auto [stop, error] = std::from_chars(value.data(), end, number);
    if (stop != end || error != std::errc() || !std::isfinite(number)) return {};
    numbers.push_back(places[value] = number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

/// Whether their median is nearer the middle of a logarithmic axis than of a linear one.
bool spreads_by_ratios(const std::vector<double>& sorted) {
  const double low = sorted.front();
  const double high = sorted.back();
  const double median = (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
  return low > 0 && high > low &&
         std::abs((std::log(median / low) / std::log(high / low)) - 0.5) <
             std::abs(((median - low) / (high - low)) - 0.5);
}

/// Only scores after the same share of a run can be compared, so each round is a series.
Chart scores_against(const tune::Search& search, const std::string& key) {
  std::set<std::string> values;
  for (const tune::Trial& trial : search.trials) {
    if (trial.values.contains(key) && !trial.rounds.empty()) values.insert(trial.values.at(key));
  }
  const char* goal = search.monitor.goal == Goal::Maximise ? " (higher is better)" : " (lower is better)";
  Chart chart{.plot = {cat(search.monitor.name, " by ", key), key, search.monitor.name + goal}};
  std::map<std::string, double> places;
  if (const std::vector<double> numbers = as_numbers(values, places); !numbers.empty()) {
    chart.has_log_x = spreads_by_ratios(numbers);
  } else {
    for (const std::string& value : values) {
      places[value] = static_cast<double>(chart.plot.x_names.size());
      chart.plot.x_names.push_back(value);
    }
  }
  std::vector<Plot::Series>& rounds = chart.plot.series;
  for (const tune::Trial& trial : search.trials) {
    for (std::size_t round = 0; round < trial.rounds.size() && trial.values.contains(key); ++round) {
      if (round == rounds.size()) {
        rounds.push_back({.name = search.rounds > 1 ? cat("after round ", round + 1) : "", .is_line = false});
      }
      rounds[round].x.push_back(places.at(trial.values.at(key)));
      rounds[round].y.push_back(trial.rounds[round].get(search.monitor.name));
    }
  }
  return chart;
}

View ranking_of(const tune::Search& search) {
  const std::vector<std::vector<std::string>> table = search.table();
  const std::vector<const tune::Trial*> ranking = search.ranking();
  const std::size_t count = std::min(ranking.size(), most_listed_trials);
  View view{cat("Ranked by how far they got, then by their scores",
                count < ranking.size() ? cat(": the first ", count) : ""),
            table[0]};
  for (std::size_t rank = 0; rank < count; ++rank) {
    std::vector<View::Cell>& cells = view.rows.emplace_back();
    for (const std::string& text : table[rank + 1]) cells.push_back({text});
    if (ranking[rank]->failure.empty()) continue;
    cells.push_back({ranking[rank]->failure});
    view.header.resize(cells.size(), "failure");
  }
  return view;
}

}  // namespace

const tune::Trial* best_trial(const tune::Search& search) {
  const std::vector<const tune::Trial*> ranking = search.ranking();
  return ranking.empty() || ranking[0]->rounds.empty() || !ranking[0]->failure.empty() ? nullptr : ranking[0];
}

Section trials_of(const tune::Search& search, const std::string& name) {
  const bool is_over = !tune::Search(search).next();
  const tune::Trial* best = best_trial(search);
  Section section{
      "Trials of " + name,
      cat(count_of(std::ssize(search.trials), "trial"), " in ",
          count_of(static_cast<std::int64_t>(search.rounds), "round"), ". ",
          is_over ? "" : "It has not ended: it is still running, or was stopped. ",
          best == nullptr ? "No trial has a score."
                          : cat("The best", is_over ? "" : " so far", " is ", best->name,
                                ". It was picked by its score, so expect a little less on new data."))};
  for (const std::string& key : search.keys) {
    Chart chart = scores_against(search, key);
    if (!chart.plot.series.empty()) section.charts.push_back(std::move(chart));
  }
  section.views = {ranking_of(search)};
  return section;
}

}  // namespace zoo::report
