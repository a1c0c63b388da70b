#include "plugins/tabular/insight/leaks.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "zoo/log.h"

namespace zoo::tabular {
namespace {

using Run = std::span<const SampledCell>;

constexpr std::size_t judged_targets = 16;
constexpr std::size_t least_judged_rows = 30;
/// Rows that differ from the commonest answer. Fewer may fall together by chance.
constexpr std::size_t least_telling_rows = 10;
constexpr std::size_t least_teaching_rows = 5;
/// Of the errors that knowing nothing would make. An honest strong column leaves more, as a diamond's weight
/// does of its price.
constexpr double most_errors_left = 0.04;
constexpr double most_variance_left = 0.01;
constexpr std::size_t many_levels = 20;
constexpr std::size_t leaks_told_in_full = 5;

/// Equal values share their mean rank.
std::vector<double> ranks_of(const std::vector<double>& values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  std::vector<double> ranks;
  ranks.reserve(values.size());
  for (const double value : values) {
    const auto equal = std::ranges::equal_range(sorted, value);
    ranks.push_back(static_cast<double>((equal.begin() - sorted.begin()) + (equal.end() - sorted.begin())) /
                    2);
  }
  return ranks;
}

struct Vote {
  double winner = 0;
  std::size_t votes = 0;
  std::size_t runner_up_votes = 0;
};

Vote vote_on(Run cells, const std::vector<double>& truths) {
  if (cells.size() == 1) return {truths[cells[0].row], 1};
  std::vector<double> answers;
  answers.reserve(cells.size());
  for (const SampledCell& cell : cells) answers.push_back(truths[cell.row]);
  std::ranges::sort(answers);
  Vote vote;
  for (auto first = answers.begin(); first != answers.end();) {
    const auto end = std::upper_bound(first, answers.end(), *first);
    std::size_t votes = end - first;
    if (votes > vote.votes) {
      vote.winner = *first;
      std::swap(votes, vote.votes);
    }
    vote.runner_up_votes = std::max(vote.runner_up_votes, votes);
    first = end;
  }
  return vote;
}

double mean_truth(Run cells, const std::vector<double>& truths) {
  double sum = 0;
  for (const SampledCell& cell : cells) sum += truths[cell.row];
  return sum / static_cast<double>(cells.size());
}

double squared_errors(Run cells, const std::vector<double>& truths, double guess) {
  double sum = 0;
  for (const SampledCell& cell : cells) sum += (truths[cell.row] - guess) * (truths[cell.row] - guess);
  return sum;
}

/// The level whose number is nearest, if there is one.
std::optional<Run> nearest_level(std::span<const Run> levels, std::size_t own) {
  const auto distance = [&](std::size_t other) {
    return other < levels.size() ? std::abs(levels[other][0].value - levels[own][0].value) : NAN;
  };
  const double below = distance(own - 1);
  const double above = distance(own + 1);
  if (std::isnan(below) && std::isnan(above)) return std::nullopt;
  return levels[std::isnan(above) || below < above ? own - 1 : own + 1];
}

/// Among categories, an empty cell or NA is one like any other.
Run missing_cells(const Column& column, std::span<const Run> levels) {
  if (levels.back()[0].is_missing()) return levels.back();
  Run missing;
  if (!column.is_categorical()) return missing;
  const TableFormat plain;
  for (const Run level : levels) {
    const auto category = static_cast<std::size_t>(level[0].value);
    if (category > 0 && level.size() > missing.size() &&
        plain.number(column.categories[category - 1]).kind == NumericCell::Kind::Missing) {
      missing = level;
    }
  }
  return missing;
}

/// Whether the truths rise, or fall, all along the cells.
bool is_monotone(Run cells, const std::vector<double>& truths) {
  const auto count = static_cast<double>(cells.size());
  const double mean = mean_truth(cells, truths);
  double covariance = 0;
  for (double place = 0; const SampledCell& cell : cells) covariance += place++ * (truths[cell.row] - mean);
  const double variance_of_places = count * ((count * count) - 1) / 12;
  return covariance * covariance > 0.9 * variance_of_places * squared_errors(cells, truths, mean);
}

std::string tenths_of_percent(double share) {
  return cat(std::floor(1000 * share) / 10, '%');
}

}  // namespace

LeakFinder::LeakFinder(const Setup& setup, std::span<const SampledRow> rows) : _setup(setup), _rows(rows) {
  for (std::size_t target = 0; target < std::min(setup.schema.targets.size(), judged_targets); ++target) {
    std::vector<double>& truths = _truths.emplace_back();
    for (const SampledRow& row : rows) truths.push_back(row.targets[target]);
    // Ranks make a skewed target, and any rising function of it, as easy to follow as a plain copy.
    if (!setup.schema.has_classes()) truths = ranks_of(truths);
  }
}

std::optional<Leak> LeakFinder::find(const Column& column, std::span<const SampledCell> sorted) const {
  const std::vector<Level> levels = levels_of(sorted);
  const Run present = present_cells(sorted);
  const bool is_mostly_filled = present.size() < sorted.size() && 2 * present.size() >= sorted.size();
  const Run missing = missing_cells(column, levels);
  for (std::size_t target = 0; target < _truths.size(); ++target) {
    if (const auto evidence = judge_missing(missing, target)) return Leak{column.name, *evidence};
    std::optional<std::string> evidence = judge(column, levels, target);
    if (!evidence && is_mostly_filled) {
      evidence = judge(column, std::span(levels).first(levels.size() - 1), target);
      if (evidence) *evidence += " of the rows in which it is filled";
    }
    if (!evidence) continue;
    const bool has_many = levels.size() > many_levels + _setup.schema.targets[target].classes.size();
    return Leak{column.name, *evidence, has_many && column.is_categorical() && !_setup.group};
  }
  return std::nullopt;
}

/// Copies, and the rows of one group, would agree whatever the column is.
bool LeakFinder::can_teach_itself(Level level) const {
  if (level.size() < least_teaching_rows) return false;
  if (!_setup.group && level.size() * many_levels >= _rows.size()) return true;
  std::vector<std::uint64_t> subjects;
  for (const SampledCell& cell : level) {
    const std::uint64_t subject = _rows[cell.row].subject;
    if (std::ranges::count(subjects, subject) == 0) subjects.push_back(subject);
    if (subjects.size() == least_teaching_rows) return true;
  }
  return false;
}

/// A row is predicted by the others with its value. If those are few, they are all left out, and a number is
/// predicted by its neighbour, but a category as if nothing were known.
std::optional<std::string> LeakFinder::judge(const Column& column, std::span<const Level> levels,
                                             std::size_t target) const {
  const Run all(levels.front().begin(), levels.back().end());
  if (all.size() < least_judged_rows) return std::nullopt;
  const std::vector<double>& truths = _truths[target];
  const bool has_classes = _setup.schema.has_classes();
  const Vote trivial = has_classes ? vote_on(all, truths) : Vote{mean_truth(all, truths)};
  const double trivial_errors = has_classes ? static_cast<double>(all.size() - trivial.votes)
                                            : squared_errors(all, truths, trivial.winner);
  const double most_errors = trivial_errors * (has_classes ? most_errors_left : most_variance_left);

  double errors = 0;
  for (std::size_t i = 0; i < levels.size() && errors <= most_errors; ++i) {
    const Level level = levels[i];
    const auto size = static_cast<double>(level.size());
    if (can_teach_itself(level)) {
      if (has_classes) {
        const Vote vote = vote_on(level, truths);
        errors += size - static_cast<double>(vote.votes > vote.runner_up_votes + 1 ? vote.votes : 0);
      } else {
        errors += squared_errors(level, truths, mean_truth(level, truths)) * std::pow(size / (size - 1), 2);
      }
      continue;
    }
    const std::optional<Run> nearest = column.is_numeric() ? nearest_level(levels, i) : std::nullopt;
    if (has_classes) {
      const double guess = nearest ? vote_on(*nearest, truths).winner : trivial.winner;
      for (const SampledCell& cell : level) errors += truths[cell.row] == guess ? 0 : 1;
    } else {
      errors += squared_errors(level, truths, nearest ? mean_truth(*nearest, truths) : trivial.winner);
    }
  }
  if (errors > most_errors || all.size() - vote_on(all, truths).votes < least_telling_rows) {
    return std::nullopt;
  }
  // A series that wanders is near its neighbours in time, and that is no fault of the date.
  if (!has_classes && column.part != DatePart::None && !is_monotone(all, truths)) return std::nullopt;

  return cat("alone predicts ", quote(_setup.schema.targets[target].name), " almost perfectly: it ",
             has_classes ? "is right for " + tenths_of_percent(1 - (errors / static_cast<double>(all.size())))
                         : cat("explains ", tenths_of_percent(1 - (errors / trivial_errors)),
                               " of the variance of its ranks"),
             " in a cross-validation");
}

/// Among many classes, to give away one is enough.
std::optional<std::string> LeakFinder::judge_missing(std::span<const SampledCell> missing,
                                                     std::size_t target) const {
  const Target& own = _setup.schema.targets[target];
  if (!own.has_classes() || missing.empty() || _rows.size() < least_judged_rows) return std::nullopt;
  std::vector<std::size_t> rows(own.classes.size());
  std::vector<std::size_t> missing_rows(own.classes.size());
  for (const double truth : _truths[target]) ++rows[static_cast<std::size_t>(truth)];
  for (const SampledCell& cell : missing) ++missing_rows[static_cast<std::size_t>(_truths[target][cell.row])];
  for (const bool is_missing : {true, false}) {
    for (std::size_t label = 0; label < rows.size(); ++label) {
      const std::size_t telling = std::min(rows[label], _rows.size() - rows[label]);
      const std::size_t exceptions = rows[label] + missing.size() - (2 * missing_rows[label]);
      const std::size_t errors = is_missing ? exceptions : _rows.size() - exceptions;
      if (telling < least_telling_rows ||
          static_cast<double>(errors) > most_errors_left * static_cast<double>(telling)) {
        continue;
      }
      return cat("is ", is_missing ? "missing " : "filled ", errors == 0 ? "" : "almost ", "exactly where ",
                 quote(own.name), " is ", quote(own.classes[label]));
    }
  }
  return std::nullopt;
}

void warn_of_leaks(std::span<const std::optional<Leak>> leaks, const Settings& settings) {
  std::vector<std::string> further;
  for (std::size_t told = 0; const std::optional<Leak>& leak : leaks) {
    if (!leak) continue;
    if (++told > leaks_told_in_full) {
      further.push_back(quote(leak->column));
      continue;
    }
    warn("the column ", quote(leak->column), ' ', leak->evidence,
         ". Unless it is known before the target is, the scores will be too good: leave it out with "
         "--data.ignore ",
         quote(leak->column),
         settings.has("trainer.init_from") ? ", in a run without trainer.init_from." : ".",
         leak->may_be_group ? " If it names things that have several rows each, give it as --data.group."
                            : "");
  }
  if (!further.empty()) warn("more columns give a target away: ", join(further, ", ", 40), '.');
}

}  // namespace zoo::tabular
