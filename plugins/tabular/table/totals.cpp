#include "plugins/tabular/table/totals.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

namespace zoo::tabular {
namespace {

constexpr std::size_t watched_columns = 24;  // Half from each end.
constexpr std::size_t caption_columns = 6;
constexpr std::size_t edge_rows = 4;
constexpr std::size_t neighbour_rows = 1000;

constexpr auto sum_words = std::to_array<std::string_view>(
    {"total",  "totals",    "subtotal",    "sum",           "all",      "overall",        "summe",
     "gesamt", "insgesamt", "gesamtsumme", "zwischensumme", "ergebnis", "gesamtergebnis", "totaux",
     "somme",  "totale",    "totales",     "suma",          "soma",     "totaal",         "summa",
     "totalt", "razem",     "celkem",      "toplam",        "yhteensä", "összesen",       "итого",
     "всего",  "итог",      "合計",        "合计",          "総計",     "总计",           "小計",
     "小计",   "합계"});
constexpr auto mean_words = std::to_array<std::string_view>(
    {"mean", "average", "avg", "median", "mittelwert", "durchschnitt", "moyenne", "media", "média",
     "promedio", "gemiddelde", "średnia", "среднее", "平均", "평균"});
/// These are also people's names, so they count only beside a total.
constexpr auto statistic_words =
    std::to_array<std::string_view>({"min", "max", "minimum", "maximum", "count", "std", "stdev", "sd"});

/// Whether its first or last word is one of these: "Total 2024", "Sub-total:".
bool is_named(const std::string& folded, std::span<const std::string_view> words) {
  constexpr std::string_view breaks = " -:.()";
  const std::string_view name = std::string_view(folded).substr(0, folded.find_last_not_of(breaks) + 1);
  return std::ranges::count(words, name.substr(0, name.find_first_of(breaks))) > 0 ||
         std::ranges::count(words, name.substr(name.find_last_of(breaks) + 1)) > 0;
}

}  // namespace

void TotalFinder::add(std::vector<Record> block) {
  if (block.size() > 2 * edge_rows && _held.size() > 2 * edge_rows) {
    take(_held, /*ends_table=*/false);
    _held.clear();
  }
  _held.insert(_held.end(), std::make_move_iterator(block.begin()), std::make_move_iterator(block.end()));
}

std::set<std::int64_t> TotalFinder::finish() {
  take(_held, /*ends_table=*/true);
  take_top();
  if (_headings > 1 && _heading && _heading->rows == 0) _lines.insert(_heading->record.line);  // Their total.
  return _lines;
}

void TotalFinder::choose_columns() {
  _watched.resize(_format.columns.size());
  std::iota(_watched.begin(), _watched.end(), 0);
  std::vector<std::size_t> numbers(_watched.size());
  for (const Record& record : _top) {
    read(record);
    for (const std::size_t column : _watched) numbers[column] += std::isnan(_values[column]) ? 0 : 1;
  }
  std::erase_if(_watched, [&](std::size_t column) { return 4 * numbers[column] <= _top.size(); });
  if (_watched.size() > watched_columns) {
    _watched.erase(_watched.begin() + (watched_columns / 2), _watched.end() - (watched_columns / 2));
  }
  _below_top.resize(_watched.size());
  _levels.fill(_below_top);
}

void TotalFinder::take(std::span<const Record> rows, bool ends_table) {
  if (_rows == 0) {
    _top.assign(rows.begin(),
                rows.begin() + static_cast<std::ptrdiff_t>(std::min(rows.size(), neighbour_rows)));
    choose_columns();
  }
  for (const Record& record : rows) {
    read(record);
    follow_heading(record);
    const bool is_at_top = _rows++ < edge_rows;
    const bool is_at_end = ends_table && &rows.back() - &record < static_cast<std::ptrdiff_t>(edge_rows);
    if (closes_a_run(record) || (is_at_end && !is_at_top &&
                                 sums_up_at_edge(record, joined(joined(_levels[0], _levels[1]), _levels[2]),
                                                 rows.last(std::min(rows.size(), neighbour_rows))))) {
      _lines.insert(record.line);
      continue;
    }
    // A total at the top would hide the subtotals below it.
    if (_rows > 1 || !caption_of(record).has_sum_word) add_to(_levels[0]);
    if (!is_at_top) add_to(_below_top);
  }
}

/// Each of the first rows must sum up all that follows them.
void TotalFinder::take_top() {
  if (_rows < 3 * edge_rows) return;
  Run rest = _below_top;
  for (std::size_t count = edge_rows; count > 0; --count) {
    const auto top = std::span(_top).first(count);
    if (std::ranges::all_of(top, [&](const Record& record) {
          read(record);
          return sums_up(record, rest) || sums_up_at_edge(record, rest, _top);
        })) {
      for (const Record& record : top) _lines.insert(record.line);
      return;
    }
    read(top.back());
    if (!_lines.contains(top.back().line)) add_to(rest);
  }
}

void TotalFinder::read(const Record& record) {
  _values.resize(_watched.size());
  _format.parse(record, _cells, _watched, _values);
  for (std::size_t i = 0; i < _watched.size(); ++i) {
    if (!std::isnan(_values[i]) || _cells.text[_watched[i]].empty()) continue;
    const NumericCell cell = _format.number(_cells.text[_watched[i]]);
    if (cell.is_usable()) _values[i] = cell.value;
  }
}

void TotalFinder::add_to(Run& run) const {
  for (std::size_t i = 0; i < run.size(); ++i) {
    if (std::isnan(_values[i])) continue;
    const double offset = _values[i] - _format.origins[_watched[i]];
    run[i] = {run[i].count + 1, run[i].sum + _values[i], run[i].squares + (offset * offset),
              std::max(run[i].largest, std::abs(_values[i]))};
  }
}

TotalFinder::Run TotalFinder::joined(Run first, const Run& second) {
  for (std::size_t i = 0; i < first.size(); ++i) {
    first[i] = {first[i].count + second[i].count, first[i].sum + second[i].sum,
                first[i].squares + second[i].squares, std::max(first[i].largest, second[i].largest)};
  }
  return first;
}

TotalFinder::Agreement TotalFinder::compare(const Run& run) const {
  Agreement found;
  for (std::size_t i = 0; i < run.size(); ++i) {
    const auto [count, sum, squares, largest] = run[i];
    const double value = _values[i];
    if (std::isnan(value) || largest == 0) continue;
    const double mean = sum / count;
    const double offset = mean - _format.origins[_watched[i]];
    const double deviation = std::sqrt(std::max((squares / count) - (offset * offset), 0.0));
    const double error = std::abs(value - sum);
    const bool towers = std::abs(value) > 3 * largest;
    found.rows = std::max(found.rows, count);
    found.towering += towers ? 1 : 0;
    // The rows are rounded, and so is the total.
    if (value != 0 && error <= (1e-3 * std::abs(sum)) + (0.01 * deviation)) {
      const bool is_exact = error <= 1e-6 * (std::abs(sum) + (deviation * std::sqrt(count)));
      found.sums += 1;
      found.exact_sums += is_exact && count > 2 && std::abs(value) != largest ? 1 : 0;
      found.towering_sums += towers ? 1 : 0;
    } else if (std::abs(value - mean) > (0.01 * deviation) + (1e-9 * std::abs(mean))) {
      found.misses += 1;
    } else if (value != 0 && deviation > 1e-6 * std::abs(offset)) {  // Any row has the mean of a constant.
      found.means += 1;
    }
  }
  return found;
}

TotalFinder::Caption TotalFinder::caption_of(const Record& record) const {
  std::vector<std::size_t> columns(std::min(caption_columns, _format.columns.size()));
  std::iota(columns.begin(), columns.end(), 0);
  std::vector<double> values(columns.size());
  Cells cells;
  _format.parse(record, cells, columns, values);
  Caption caption;
  for (const std::size_t column : columns) {
    const std::string_view cell = cells.text[column];
    if (!std::isnan(values[column])) continue;
    caption.has_gap = caption.has_gap || cell.empty();
    if (cell.size() > 64 || _format.number(cell).kind != NumericCell::Kind::Text) continue;
    const std::string text = fold(cell);
    if (caption.name.empty()) caption.name = text;
    caption.has_sum_word = caption.has_sum_word || is_named(text, sum_words);
    caption.has_mean_word = caption.has_mean_word || is_named(text, mean_words);
  }
  return caption;
}

/// Spares nearly every row the divisions and roots of `compare`. No deviation exceeds the largest number.
bool TotalFinder::is_far_from(const Run& run) const {
  bool misses_a_mean = false;
  for (std::size_t i = 0; i < run.size(); ++i) {
    const auto [count, sum, squares, largest] = run[i];
    const double slack = 0.011 * largest;
    if (std::abs(_values[i] - sum) < (1e-3 * std::abs(sum)) + slack) return false;
    if (!misses_a_mean) misses_a_mean = largest > 0 && std::abs((_values[i] * count) - sum) > slack * count;
  }
  return misses_a_mean;
}

/// Any row is asked this, so among millions it must not hold by chance.
bool TotalFinder::sums_up(const Record& record, const Run& run) const {
  if (is_far_from(run)) return false;
  const auto [sums, exact_sums, towering_sums, means, misses, towering, rows] = compare(run);
  if (misses > sums + means || (sums == 0 && (means < 2 || misses > 0))) return false;
  const Caption caption = caption_of(record);
  if (sums == 0) return caption.has_mean_word && (caption.has_gap || means > 2);
  return (towering_sums > 0 && (rows >= 10 || caption.has_gap)) ||
         (misses == 0 && exact_sums >= (caption.has_gap ? 2 : 3)) ||
         (caption.has_sum_word && (exact_sums > 0 || towering_sums > 0 || rows < 50));
}

bool TotalFinder::sums_up_at_edge(const Record& record, const Run& run,
                                  std::span<const Record> neighbours) const {
  const auto [sums, exact_sums, towering_sums, means, misses, towering, rows] = compare(run);
  const Caption caption = caption_of(record);
  const bool is_summary = is_named(caption.name, sum_words) || is_named(caption.name, mean_words);
  const bool follows_total = _lines.contains(record.line - 1);
  if ((towering_sums > 0 && rows >= 10) || (follows_total && is_named(caption.name, statistic_words))) {
    return true;
  }
  if (!is_summary && (misses > 0 || sums + means == 0)) return false;

  std::map<std::string, int> names;
  for (const Record& neighbour : neighbours) ++names[caption_of(neighbour).name];
  if (names[caption.name] > 1) return caption.name.empty() && means > 2;
  const bool stands_out = caption.name.empty() || 10 * names.size() < neighbours.size();
  if (!is_summary) return sums + means >= (stands_out ? 1 : 3) || exact_sums > 1;
  return sums + means > 0 || towering > 0 || follows_total ||
         (stands_out && (caption.has_gap || caption.name.find(' ') == std::string::npos));
}

/// The first row must prove to be a heading, and then so may the one behind each group.
void TotalFinder::follow_heading(const Record& record) {
  if (_headings == 0 && _rows > neighbour_rows) return;
  if (!_heading) {
    _heading = {record, _values, Run(_watched.size())};
    return;
  }
  Heading& heading = *_heading;
  add_to(heading.below);
  ++heading.rows;
  _values.swap(heading.values);
  const Agreement agreement = compare(heading.below);
  const bool is_complete =
      agreement.misses == 0 && agreement.sums > 0 &&
      (_headings > 0 || (agreement.exact_sums > 0 && sums_up(heading.record, heading.below)));
  _values.swap(heading.values);
  if (!is_complete) return;
  _lines.insert(heading.record.line);
  _heading.reset();
  ++_headings;
}

bool TotalFinder::closes_a_run(const Record& record) {
  if (sums_up(record, _levels[0])) {
    _levels[1] = joined(_levels[1], std::exchange(_levels[0], Run(_watched.size())));
    return true;
  }
  if (_lines.empty()) return false;
  const Run chapter = joined(_levels[0], _levels[1]);
  const Run all = joined(chapter, _levels[2]);
  if (!sums_up(record, chapter) && !sums_up(record, all)) return false;
  _levels = {Run(_watched.size()), Run(_watched.size()), all};
  return true;
}

}  // namespace zoo::tabular
