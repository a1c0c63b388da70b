#include "plugins/tabular/table/parsed_table.h"

#include <cmath>
#include <numeric>

#include "plugins/tabular/cells/spelling.h"
#include "plugins/tabular/table/totals.h"
#include "zoo/number_symbol.h"
#include "zoo/parallel.h"

namespace zoo::tabular {
namespace {

/// Packs records of text. Which columns hold numbers, and where they lie, is judged by the first rows; a cell
/// that does not fit that keeps its text.
class TextPacker {
 public:
  TextPacker(const TableSource& source, std::span<const Record> first_rows)
      : is_as_written(source.is_as_written), _table(source.format), _all(_table.columns.size()) {
    std::iota(_all.begin(), _all.end(), 0);
    std::vector<std::vector<double>> samples(_all.size());
    Cells cells;
    for (const Record& record : first_rows.first(std::min(first_rows.size(), origin_sample_rows))) {
      _table.split(record, cells);
      for (const std::size_t column : _all) {
        const NumericCell cell = _table.number(cells.text[column]);
        if (cell.kind == NumericCell::Kind::Text || is_code(cells.text[column]) ||
            !number_symbol(cells.text[column]).empty()) {
          is_as_written[column] = 1;
        }
        if (cell.is_usable()) samples[column].push_back(cell.value);
      }
    }
    for (const std::size_t column : _all) origins.push_back(origin_of(samples[column]));
  }

  void pack(std::span<Record> block) const {
    parallel_parts(block.size(), part_count(block.size(), 8),
                   [&](std::size_t, std::size_t begin, std::size_t end) {
                     Cells cells;
                     std::vector<double> values(_all.size());
                     std::vector<float> floats(_all.size());
                     std::vector<std::string_view> texts;
                     for (Record& record : block.subspan(begin, end - begin)) {
                       _table.parse(record, cells, _all, values);
                       texts.clear();
                       for (const std::size_t column : _all) {
                         floats[column] = is_as_written[column] != 0
                                              ? NAN
                                              : to_float(values[column], cells.text[column], origins[column]);
                         if (std::isnan(floats[column])) texts.push_back(cells.text[column]);
                       }
                       record.text = pack_row(record.line, floats, texts, std::move(record.text));
                     }
                   });
  }

  std::vector<char> is_as_written;
  std::vector<double> origins;

 private:
  float to_float(double value, std::string_view text, double origin) const {
    if (has_leading_zero(text)) return NAN;
    if (std::isnan(value)) {
      const NumericCell cell = _table.number(text);
      if (!cell.is_usable() || !number_symbol(text).empty()) return NAN;
      value = cell.value;
    }
    return suits_origin(value, origin) ? static_cast<float>(value - origin) : NAN;
  }

  const RowFormat& _table;
  std::vector<std::size_t> _all;
};

}  // namespace

ParsedTable::ParsedTable(const InputFile& file, const TableOptions& options) : _rows(parse(file, options)) {
  if (!options.leaves_out_totals) return;
  const std::string record = _rows.read(size());
  std::int64_t line = 0;
  for (std::string_view rest = record; !rest.empty(); _totals.insert(line)) take_values(rest, &line, 1);
}

RecordCache ParsedTable::parse(const InputFile& file, const TableOptions& options) {
  const std::unique_ptr<TableSource> source = open_table(file, options);
  _format = source->format;
  std::vector<char> flags = source->is_as_written;
  std::vector<Record> block;
  std::optional<TextPacker> packer;
  if (_format.origins.empty()) {
    block = source->next_block();
    _format.origins = packer.emplace(*source, block).origins;
    flags = packer->is_as_written;
  }
  const std::vector<std::string> key{
      cat("table rows 3 ", _format.separator, static_cast<int>(_format.decimal_mark),
          options.leaves_out_totals ? "" : " with totals",
          options.sheet ? " of sheet " + *options.sheet : ""),
      file.name,
      fingerprint(file.path),
      std::string(flags.begin(), flags.end()),
      join(_format.columns),
      join(_format.missing, "\n")};
  return {options.cache_dir, key, [&](const RecordCache::Add& add) {
            if (!packer) block = source->next_block();
            TotalFinder totals(_format);
            for (; !block.empty(); block = source->next_block()) {
              if (packer) packer->pack(block);
              for (const Record& record : block) add(record.text, {});
              if (options.leaves_out_totals) totals.add(std::move(block));
            }
            std::string lines;
            for (const std::int64_t line : totals.finish()) put_values(lines, &line, 1);
            add(lines, {});
            source->count_passed_over(Account(file.name, "rows"));
          }};
}

void ParsedTable::scan(const std::function<void(std::span<const Record>)>& visit) const {
  // Rows with long texts make for shorter blocks.
  for (std::size_t first = 0, count = 2; first < size();) {
    std::vector<Record> block;
    std::size_t bytes = 0;
    for (std::string& row : _rows.read(first, std::min(count, size() - first))) {
      bytes += row.size();
      block.push_back(packed_record(std::move(row)));
    }
    visit(block);
    first += block.size();
    count =
        std::clamp<std::size_t>((block.size() << 20U) / bytes, 1, std::min(4 * count, block_rows(_format)));
  }
}

}  // namespace zoo::tabular
