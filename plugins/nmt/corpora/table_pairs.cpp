#include <algorithm>
#include <iterator>
#include <map>
#include <memory>

#include "plugins/nmt/corpora/pair_file.h"
#include "plugins/nmt/corpora/sides.h"
#include "zoo/column_reader.h"
#include "zoo/table_files.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

constexpr std::int64_t lines_to_measure = 100;

TableHints hints_from(const CorpusSettings& settings, std::optional<char> separator = std::nullopt) {
  const std::string source = settings.pair.empty() ? "" : settings.pair[0];
  const bool is_number = source.find_first_not_of("0123456789") == std::string::npos;
  return {.separator = separator, .known_column = is_number ? "" : source};
}

/// `reader` is a TableReader or a CellReader.
void read_spelt_rows(PairFile& pairs, auto& reader, TableKind kind) {
  const TableFormat& table = reader.format();
  const Sides sides = sides_of_table(pairs, table.columns, kind == TableKind::Json);
  if (!sides.are_named) pairs.take(1, table.columns[sides.source], table.columns[sides.target]);
  Cells cells;
  const auto text = [&](std::size_t column) {
    return kind == TableKind::Text && sides.are_named ? from_spreadsheet(cells.text[column])
                                                      : cells.text[column];
  };
  for (Record record; reader.next(record);) {
    table.split(record, cells);
    pairs.take(record.line, text(sides.source), text(sides.target));
  }
  reader.count_passed_over(pairs.account);
}

void read_columns(PairFile& pairs, ColumnReader& reader) {
  std::vector<std::string> names;
  std::ranges::transform(reader.columns, std::back_inserter(names), &ColumnReader::Column::name);
  const Sides sides = sides_of_table(pairs, names, /*are_keys=*/true);
  std::int64_t line = 1;  // As below a header.
  for (std::size_t group = 0; const std::optional<std::size_t> rows = reader.rows_in(group); ++group) {
    const auto next_source = reader.read_texts(group, sides.source);
    const auto next_target = reader.read_texts(group, sides.target);
    for (std::size_t row = 0; row < *rows; ++row) pairs.take(++line, next_source(), next_target());
  }
}

/// Spreadsheets and pandas put each cell that has a quote in quotes. In a corpus from elsewhere quotes are
/// text, and then some stand where those would not write one.
bool has_quoted_cells(const InputFile& file) {
  LineReader lines(file);
  bool has_quotes = false;
  bool is_inside = false;
  while (const std::optional<std::string_view> line = lines.next()) {
    for (std::size_t at = line->find('"'); at != std::string_view::npos; at = line->find('"', at + 1)) {
      has_quotes = true;
      const std::string_view rest = line->substr(at + 1);
      if (is_inside && rest.starts_with('"')) {
        ++at;
        continue;
      }
      const bool is_at_edge =
          is_inside ? rest.empty() || rest[0] == '\t' : at == 0 || (*line)[at - 1] == '\t';
      if (!is_at_edge) return false;
      is_inside = !is_inside;
    }
  }
  return has_quotes && !is_inside;
}

/// The commonest number of cells among the first lines.
std::size_t usual_width(const InputFile& file) {
  std::map<std::size_t, int> counts{{1, 0}};
  LineReader lines(file);
  while (const std::optional<std::string_view> line = lines.next()) {
    if (!trim(*line).empty()) ++counts[std::ranges::count(*line, '\t') + 1];
    if (lines.line_number() == lines_to_measure) break;
  }
  const auto merit = [](const auto& width) { return std::pair(width.second, width.first > 1); };
  return std::ranges::max_element(counts, {}, merit)->first;
}

}  // namespace

void read_tsv_pairs(PairFile& pairs) {
  if (has_quoted_cells(pairs.file)) {
    TableReader reader(pairs.file, hints_from(pairs.settings, '\t'));
    read_spelt_rows(pairs, reader, TableKind::Text);
    return;
  }
  const std::size_t width = usual_width(pairs.file);
  std::optional<Sides> sides;
  LineReader lines(pairs.file);
  while (const std::optional<std::string_view> line = lines.next()) {
    if (trim(*line).empty()) continue;
    std::vector<std::string> cells = split(*line, '\t');
    while (cells.size() > width && cells.back().empty()) cells.pop_back();
    if (cells.size() != width) {
      pairs.pass_over(lines.line_number(), "another number of cells");
      continue;
    }
    if (!sides && width > 1 && std::ranges::count(cells, "") == std::ssize(cells) - 1) {
      pairs.pass_over(lines.line_number(), "a title");
      continue;
    }
    if (!sides) {
      sides = sides_of_table(pairs, cells, /*are_keys=*/false);
      if (sides->are_named) continue;
    }
    const auto text = [&, is_sheet = sides->are_named](std::size_t column) {
      return is_sheet ? from_spreadsheet(trim(cells[column])) : trim(cells[column]);
    };
    pairs.take(lines.line_number(), text(sides->source), text(sides->target));
  }
}

void read_table_pairs(PairFile& pairs) {
  const InputFile& file = pairs.file;
  const TableHints hints = hints_from(pairs.settings);
  const TableKind kind = kind_of_table(file);
  if (kind == TableKind::Text) {
    TableReader reader(file, hints);
    read_spelt_rows(pairs, reader, kind);
  } else if (kind == TableKind::Workbook) {
    read_spelt_rows(pairs, *open_sheet(file, pairs.settings.sheet, hints), kind);
  } else if (kind == TableKind::Json) {
    read_spelt_rows(pairs, *open_json_rows(file, {}, hints), kind);
  } else {
    read_columns(
        pairs, *(kind == TableKind::Parquet ? open_parquet(file, NestedColumns::Flatten) : open_arrow(file)));
  }
}

}  // namespace zoo::nmt
