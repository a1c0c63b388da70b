#include "plugins/tabular/profile.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "plugins/tabular/cells/values.h"
#include "zoo/memory.h"
#include "zoo/parallel.h"
#include "zoo/random.h"

namespace zoo::tabular {
namespace {

using CellKind = NumericCell::Kind;

constexpr std::size_t sample_cells = std::size_t{1} << 20U;

/// The padding keeps a row's cells from all falling into the same cache sets.
std::size_t column_stride(std::span<const Record> block) {
  return block.size() + 4;
}

/// cells[column][row]
std::vector<NumericCell> parse_block(const Layout& layout, std::span<const Record> block,
                                     const std::vector<Column>& columns,
                                     std::span<std::atomic<std::int64_t>> codes) {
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
                       cell = read_value(columns[column], text, layout.format);
                       if (cell.is_usable() && is_code(text)) {
                         codes[column].fetch_add(1, std::memory_order_relaxed);
                       }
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
void add_block(Profile& profile, std::span<const NumericCell> cells) {
  double count = 0;
  double sum = 0;
  for (const NumericCell& cell : cells) {
    profile.missing += cell.kind == CellKind::Missing ? 1 : 0;
    profile.texts += cell.kind == CellKind::Text ? 1 : 0;
    profile.unusable +=
        cell.kind == CellKind::Ambiguous || (cell.kind == CellKind::Number && !cell.is_usable()) ? 1 : 0;
    if (!cell.is_usable()) continue;
    count += 1;
    sum += cell.value;
    profile.steps += cell.value == std::exchange(profile.last, cell.value) + 1 ? 1 : 0;
    profile.least = std::min(profile.least, cell.value);
    profile.greatest = std::max(profile.greatest, cell.value);
    profile.is_whole = profile.is_whole && cell.value == std::floor(cell.value);
    if (profile.distinct.size() <= Profile::few) profile.distinct.insert(cell.value);
  }
  if (count == 0) return;

  const double mean = sum / count;
  for (const NumericCell& cell : cells) {
    profile.squares += cell.is_usable() ? (cell.value - mean) * (cell.value - mean) : 0;
  }
  const auto before = static_cast<double>(profile.numbers);
  profile.squares += (mean - profile.mean) * (mean - profile.mean) * before * count / (before + count);
  profile.mean += (mean - profile.mean) * count / (before + count);
  profile.numbers += static_cast<std::int64_t>(count);
}

}  // namespace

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
  std::vector<std::atomic<std::int64_t>> codes(names.size());
  const std::size_t sample_rows = std::clamp<std::size_t>(sample_cells / names.size(), 64, 20'000);
  require_memory(names.size() * (sizeof(Profile) + (Profile::few * 48) + (sample_rows * sizeof(double))));
  std::vector<Profile> profiles(names.size());
  for (Profile& profile : profiles) profile.sample.assign(sample_rows, NAN);

  Random random({0});
  std::size_t rows = 0;
  scan_tables(inputs, options, names, [&](const Layout& layout, std::span<const Record> block) {
    const std::vector<NumericCell> parsed = parse_block(layout, block, columns, codes);
    std::vector<std::size_t> slots;  // Reservoir sampling: a row whose slot is beyond the sample is not kept.
    for (; slots.size() < block.size(); ++rows) {
      slots.push_back(rows < sample_rows ? rows : random.below(rows + 1));
    }

    parallel_parts(
        names.size(), part_count(names.size(), 4), [&](std::size_t, std::size_t begin, std::size_t end) {
          for (std::size_t column = begin; column < end; ++column) {
            Profile& profile = profiles[column];
            const auto cells = std::span(parsed).subspan(column * column_stride(block), block.size());
            add_block(profile, cells);
            for (std::size_t row = 0; row < block.size(); ++row) {
              if (slots[row] < sample_rows) {
                profile.sample[slots[row]] = cells[row].is_usable() ? cells[row].value : NAN;
              }
            }
            if (profile.texts == 0 || !profile.first_text.empty()) continue;
            profile.first_text = describe_cell(
                layout, block[std::ranges::find(cells, CellKind::Text, &NumericCell::kind) - cells.begin()],
                column);
          }
        });
  });

  for (std::size_t column = 0; Profile& profile : profiles) {
    profile.codes = codes[column++];
    std::erase_if(profile.sample, [](double value) { return std::isnan(value); });
    std::ranges::sort(profile.sample);
  }
  return profiles;
}

std::vector<ValueCounts> count_values(const Inputs& inputs, const TableOptions& options,
                                      const std::vector<std::string>& names) {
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
        const std::string_view cell = cells.text[layout.positions[column]];
        if (const auto known = values.counts.find(cell); known != values.counts.end()) {
          ++known->second;
        } else if (values.counts.size() < ValueCounts::max_values && values.bytes < ValueCounts::max_bytes) {
          values.counts.emplace(cell, 1);
          values.bytes += cell.size();
        } else {
          values.has_overflowed = true;
        }
      }
    }
  });
  return all;
}

}  // namespace zoo::tabular
