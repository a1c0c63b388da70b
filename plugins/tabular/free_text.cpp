#include "plugins/tabular/free_text.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "plugins/tabular/cells/ngrams.h"
#include "plugins/tabular/table/layout.h"
#include "zoo/memory.h"

namespace zoo::tabular {
namespace {

constexpr std::size_t least_phrases = 50;
constexpr std::size_t max_ngrams = 20'000;
constexpr std::size_t max_counted = 300'000;
constexpr std::size_t least_slots = 16;
constexpr std::size_t max_slots = 512;

class NgramCounter {
 public:
  void add(std::string_view text) {
    std::vector<std::string> ngrams = ngrams_of(text);
    std::ranges::sort(ngrams);
    ngrams.erase(std::ranges::unique(ngrams).begin(), ngrams.end());
    ++_rows;
    ++_lengths[ngrams.size()];
    for (std::string& ngram : ngrams) ++_counts[std::move(ngram)];
    if (_counts.size() <= max_counted) return;
    for (std::int64_t least = 2; _counts.size() > max_counted / 2; ++least) {
      std::erase_if(_counts, [&](const auto& count) { return count.second < least; });
    }
  }

  Column column(std::string name) const {
    std::vector<std::pair<std::int64_t, std::string>> common;
    for (const auto& [ngram, rows] : _counts) {
      if (rows >= 2 && rows < _rows) common.emplace_back(-rows, ngram);
    }
    std::ranges::sort(common);
    common.resize(std::min(common.size(), max_ngrams));
    Column column{.name = std::move(name)};
    for (auto& [rows, ngram] : common) {
      column.ngrams.push_back(std::move(ngram));
      column.rarities.push_back(
          static_cast<float>(1 + std::log(static_cast<double>(1 + _rows) / static_cast<double>(1 - rows))));
    }
    // Room for all but one text in a thousand, even if all their n-grams were known.
    for (std::int64_t shorter = 0; const auto& [length, rows] : _lengths) {
      column.slots = std::clamp(length, least_slots, max_slots);
      shorter += rows;
      if (1000 * shorter >= 999 * _rows) break;
    }
    return column;
  }

 private:
  std::int64_t _rows = 0;
  std::map<std::size_t, std::int64_t> _lengths;
  std::unordered_map<std::string, std::int64_t> _counts;
};

}  // namespace

bool looks_like_prose(const Counts& values) {
  const auto phrases =
      std::ranges::count_if(values, [](const auto& value) { return has_several_words(value.first); });
  return values.size() >= least_phrases && 2 * phrases > std::ssize(values);
}

std::vector<Column> fit_ngrams(const Inputs& inputs, TableOptions options,
                               const std::vector<std::string>& names) {
  if (names.empty()) return {};
  options.as_written.insert(options.as_written.end(), names.begin(), names.end());
  std::vector<NgramCounter> counters(names.size());
  Cells cells;
  scan_tables(inputs, options, names, [&](const Layout& layout, std::span<const Record> block) {
    require_memory(0);
    for (const Record& record : block) {
      layout.format.parse(record, cells, {}, {});
      for (std::size_t i = 0; i < names.size(); ++i) counters[i].add(cells.text[layout.positions[i]]);
    }
  });
  std::vector<Column> columns;
  columns.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) columns.push_back(counters[i].column(names[i]));
  return columns;
}

}  // namespace zoo::tabular
