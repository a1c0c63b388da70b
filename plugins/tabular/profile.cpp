#include "plugins/tabular/profile.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "plugins/tabular/cells/values.h"
#include "zoo/memory.h"
#include "zoo/number_symbol.h"
#include "zoo/parallel.h"
#include "zoo/random.h"

namespace zoo::tabular {
namespace {

using CellKind = NumericCell::Kind;

constexpr std::size_t sample_cells = std::size_t{1} << 20U;
constexpr std::size_t kept_hashes = 256;
constexpr std::size_t telling_values = 1000;

/// What only the cells' texts show.
struct Spellings {
  std::atomic<std::int64_t> codes;
  std::atomic<std::int64_t> symbols;
};

/// A text's value is its hash.
NumericCell read_untidy(const Column& column, std::string_view text, const RowFormat& table,
                        Spellings& spellings) {
  const NumericCell cell = read_value(column, text, table);
  if (cell.kind == CellKind::Text) {
    return {cell.kind, static_cast<double>(std::hash<std::string_view>()(text)) * 0x1p-64};
  }
  if (!cell.is_usable() || column.part != DatePart::None) return cell;
  if (is_code(text)) spellings.codes.fetch_add(1, std::memory_order_relaxed);
  if (!number_symbol(text).empty()) spellings.symbols.fetch_add(1, std::memory_order_relaxed);
  return cell;
}

void add_hash(std::set<double>& least, double hash) {
  if (least.size() == kept_hashes && hash >= *least.rbegin()) return;
  least.insert(hash);
  if (least.size() > kept_hashes) least.erase(std::prev(least.end()));
}

/// The padding keeps a row's cells from all falling into the same cache sets.
std::size_t column_stride(std::span<const Record> block) {
  return block.size() + 4;
}

/// cells[column][row]
std::vector<NumericCell> parse_block(const Layout& layout, std::span<const Record> block,
                                     const std::vector<Column>& columns, std::span<Spellings> spellings) {
  std::vector<NumericCell> parsed(layout.positions.size() * column_stride(block));
  parallel_parts(block.size(), part_count(block.size(), 8),
                 [&](std::size_t, std::size_t begin, std::size_t end) {
                   Cells cells;
                   std::vector<double> values(layout.positions.size());
                   for (std::size_t row = begin; row < end; ++row) {
                     layout.format.parse(block[row], cells, layout.positions, values);
                     for (std::size_t column = 0; column < values.size(); ++column) {
                       NumericCell& cell = parsed[(column * column_stride(block)) + row];
                       cell = {CellKind::Number, values[column]};
                       if (!std::isnan(cell.value)) continue;
                       const std::string_view text = cells.text[layout.positions[column]];
                       cell = read_untidy(columns[column], text, layout.format, spellings[column]);
                     }
                   }
                 });
  return parsed;
}

std::string describe_cell(const Layout& layout, const Record& record, std::size_t column) {
  Cells cells;
  layout.format.parse(record, cells, {}, {});
  return cat(quote(cells.text[layout.positions[column]]), " at ", layout.format.name, ':', record.line);
}

/// Ambiguous and infinite numbers count as numbers without a value; encoding refuses them if the column is
/// used.
void add_others(Profile& profile, std::span<const NumericCell> cells) {
  for (const NumericCell& cell : cells) {
    if (cell.kind == CellKind::Text) {
      ++profile.texts;
      add_hash(profile.least_hashes, cell.value);
    } else if (!cell.is_usable()) {
      ++(cell.kind == CellKind::Missing ? profile.missing : profile.unusable);
    }
  }
}

/// Most columns soon show that they have fractions and many values, and are then spared this.
void add_values(Profile& profile, std::span<const NumericCell> cells) {
  for (const NumericCell& cell : cells) {
    if (!profile.is_whole && profile.distinct.size() > Profile::few) return;
    if (!cell.is_usable()) continue;
    profile.steps += cell.value == std::exchange(profile.last, cell.value) + 1 ? 1 : 0;
    profile.is_whole = profile.is_whole && cell.value == std::floor(cell.value);
    if (profile.distinct.size() <= Profile::few) profile.distinct.insert(cell.value);
  }
}

void add_block(Profile& profile, std::span<const NumericCell> cells) {
  if (profile.rows() == 0) {
    profile.starts_with_text = cells.front().kind == CellKind::Text;
    profile.starts_with_number = cells.front().kind == CellKind::Number;
  }
  std::size_t usable = 0;
  double sum = 0;
  double least = profile.least;  // Locals stay in registers.
  double greatest = profile.greatest;
  for (const NumericCell& cell : cells) {
    if (!cell.is_usable()) continue;
    ++usable;
    sum += cell.value;
    least = std::min(least, cell.value);
    greatest = std::max(greatest, cell.value);
  }
  profile.least = least;
  profile.greatest = greatest;
  if (usable < cells.size()) add_others(profile, cells);
  if (usable == 0) return;
  add_values(profile, cells);

  const auto count = static_cast<double>(usable);
  const double mean = sum / count;
  double squares = profile.squares;
  for (const NumericCell& cell : cells) {
    if (cell.is_usable()) squares += (cell.value - mean) * (cell.value - mean);
  }
  profile.squares = squares;
  const auto before = static_cast<double>(profile.numbers);
  profile.squares += (mean - profile.mean) * (mean - profile.mean) * before * count / (before + count);
  profile.mean += (mean - profile.mean) * count / (before + count);
  profile.numbers += static_cast<std::int64_t>(count);
}

}  // namespace

double Profile::distinct_texts() const {
  const auto kept = static_cast<double>(least_hashes.size());
  return least_hashes.size() < kept_hashes ? kept : (kept - 1) / *least_hashes.rbegin();
}

double Profile::deviation() const {
  return numbers == 0 ? 0 : std::sqrt(squares / static_cast<double>(numbers));
}

double Profile::quantile(double share) const {
  return sample.empty() ? mean
                        : sample[static_cast<std::size_t>(share * static_cast<double>(sample.size() - 1))];
}

std::vector<Profile> profile_columns(const Inputs& inputs, const TableOptions& options,
                                     const std::vector<Column>& columns) {
  if (columns.empty()) return {};
  const std::vector<std::string> names = Schema{columns}.column_names();
  std::vector<Spellings> spellings(names.size());
  const std::size_t sample_rows = std::clamp<std::size_t>(sample_cells / names.size(), 64, 20'000);
  require_memory(names.size() * (sizeof(Profile) + (Profile::few * 48) + (sample_rows * sizeof(double))));
  std::vector<Profile> profiles(names.size());
  for (Profile& profile : profiles) profile.sample.assign(sample_rows, NAN);

  Random random({0});
  std::size_t rows = 0;
  scan_tables(inputs, options, names, [&](const Layout& layout, std::span<const Record> block) {
    const std::vector<NumericCell> parsed = parse_block(layout, block, columns, spellings);
    // Reservoir sampling: a row whose slot is beyond the sample is not kept.
    std::vector<std::pair<std::size_t, std::size_t>> sampled;
    for (std::size_t row = 0; row < block.size(); ++row, ++rows) {
      const std::size_t slot = rows < sample_rows ? rows : random.below(rows + 1);
      if (slot < sample_rows) sampled.emplace_back(row, slot);
    }

    parallel_parts(
        names.size(), part_count(names.size(), 4), [&](std::size_t, std::size_t begin, std::size_t end) {
          for (std::size_t column = begin; column < end; ++column) {
            Profile& profile = profiles[column];
            const auto cells = std::span(parsed).subspan(column * column_stride(block), block.size());
            add_block(profile, cells);
            for (const auto& [row, slot] : sampled) {
              profile.sample[slot] = cells[row].is_usable() ? cells[row].value : NAN;
            }
            if (profile.texts == 0 || !profile.first_text.empty()) continue;
            profile.first_text = describe_cell(
                layout, block[std::ranges::find(cells, CellKind::Text, &NumericCell::kind) - cells.begin()],
                column);
          }
        });
  });

  for (std::size_t column = 0; Profile& profile : profiles) {
    profile.codes = spellings[column].codes;
    profile.symbols = spellings[column++].symbols;
    std::erase_if(profile.sample, [](double value) { return std::isnan(value); });
    std::ranges::sort(profile.sample);
  }
  return profiles;
}

std::vector<ValueCounts> count_values(
    const Inputs& inputs, const TableOptions& options, const std::vector<std::string>& names,
    const std::function<bool(std::size_t column, const Counts&)>& is_enough) {
  std::vector<ValueCounts> all(names.size());
  if (names.empty()) return all;
  Cells cells;
  TableOptions as_written = options;
  as_written.as_written.insert(as_written.as_written.end(), names.begin(), names.end());
  scan_tables(inputs, as_written, names, [&](const Layout& layout, std::span<const Record> block) {
    require_memory(0);
    for (const Record& record : block) {
      layout.format.parse(record, cells, {}, {});
      for (std::size_t column = 0; column < names.size(); ++column) {
        ValueCounts& values = all[column];
        if (values.is_abandoned) continue;
        const std::string_view cell = cells.text[layout.positions[column]];
        if (const auto known = values.counts.find(cell); known != values.counts.end()) {
          ++known->second;
        } else if (values.counts.size() < ValueCounts::max_values && values.bytes < ValueCounts::max_bytes) {
          values.counts.emplace(cell, 1);
          values.bytes += cell.size();
          values.is_abandoned = values.counts.size() == telling_values && is_enough(column, values.counts);
          values.has_overflowed = values.is_abandoned;
        } else {
          values.has_overflowed = true;
        }
      }
    }
  });
  return all;
}

}  // namespace zoo::tabular
