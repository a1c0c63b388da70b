#include <algorithm>
#include <utility>

#include "core/base/format.h"
#include "core/io/grid.h"
#include "core/io/workbook/stored_rows.h"
#include "core/io/workbook/strings.h"
#include "core/io/workbook/workbook.h"

namespace zoo {
namespace {

constexpr std::string_view compute_formulas =
    "Open the workbook in Excel or LibreOffice, recalculate it, and save it.";

/// Such as AB12.
std::string reference_of(std::uint32_t column, std::uint32_t row) {
  std::string letters;
  for (std::uint32_t rest = column + 1; rest > 0; rest = (rest - 1) / 26) {
    letters.insert(0, 1, static_cast<char>('A' + ((rest - 1) % 26)));
  }
  return cat(letters, row);
}

class SheetGrid : public Grid {
 public:
  SheetGrid(Workbook workbook, const std::string& part)
      : _workbook(std::move(workbook)),
        _strings(_workbook),
        _rows(_workbook.file, part),
        _max_bytes(max_unpacked_bytes(_workbook.file)) {}

  bool next(GridRow& row) override {
    while (const std::optional<StoredRow> stored = _rows.next()) {
      fill(row, *stored);
      if (!row.cells.empty()) return true;
    }
    _strings.verify();
    // XlsxWriter stores 0 for what it cannot compute.
    if (_workbook.asks_to_recalculate && !_first_formula.empty() && !_has_computed_formula) {
      throw InputError(cat(_workbook.file.name, ": all its formulas, from ", _first_formula,
                           " on, hold 0, since they were never computed. ", compute_formulas));
    }
    return false;
  }

 private:
  void fill(GridRow& row, const StoredRow& stored) {
    row.line = stored.number;
    row.cells.clear();
    std::size_t bytes = 0;
    for (const StoredCell& cell : stored.cells) {
      if (cell.has_formula) note_formula(cell, stored.number);
      GridCell spelt = spell(cell);
      bytes += spelt.text.size();
      // Short references to long texts could make any amount of them.
      if (bytes > LineReader::max_line_bytes || _bytes + bytes > _max_bytes) {
        throw InputError(cat(_workbook.file.name, ':', stored.number, ": the cells are over the limit of ",
                             format_bytes(LineReader::max_line_bytes), " a row, or ",
                             format_bytes(static_cast<double>(_max_bytes)),
                             " in all. Save the sheet as CSV."));
      }
      if (trim(spelt.text).empty()) continue;
      if (row.cells.size() <= cell.column) row.cells.resize(cell.column + 1);
      row.cells[cell.column] = std::move(spelt);
    }
    _width = std::max(_width, row.cells.size());
    _bytes += bytes + _width;
  }

  GridCell spell(const StoredCell& cell) {
    using enum StoredCell::Type;
    if (cell.type == Text) return {cell.value};
    if (cell.type == Boolean) return {cell.value == "0" || cell.value == "false" ? "FALSE" : "TRUE"};
    if (cell.type == SharedString) {
      return {_strings.at(in_workbook(_workbook.file, [&] { return index_in(cell.value, 0); }))};
    }
    const NumberFormat format =
        cell.style < _workbook.formats.size() ? _workbook.formats[cell.style] : NumberFormat();
    return format.spell(trim(cell.value), _workbook.counts_from_1904);
  }

  void note_formula(const StoredCell& cell, std::uint32_t row) {
    if (cell.value.empty() && cell.type != StoredCell::Type::Text) {
      throw InputError(cat(_workbook.file.name, ':', row, ": the formula in ", reference_of(cell.column, row),
                           " was never computed. ", compute_formulas));
    }
    if (_first_formula.empty()) _first_formula = reference_of(cell.column, row);
    if (cell.value != "0" || cell.type != StoredCell::Type::Number) _has_computed_formula = true;
  }

  Workbook _workbook;
  SharedStrings _strings;
  StoredRows _rows;
  std::uint64_t _max_bytes;
  std::uint64_t _bytes = 0;  // As CSV.
  std::size_t _width = 0;
  std::string _first_formula;
  bool _has_computed_formula = false;
};

std::string list_sheets(const std::vector<Workbook::Sheet>& sheets) {
  std::vector<std::string> names;
  names.reserve(sheets.size());
  for (const Workbook::Sheet& sheet : sheets) {
    names.push_back(quote(sheet.name) + (sheet.is_hidden ? " (hidden)" : ""));
  }
  return join(names, ", ", 20);
}

std::string part_of_named_sheet(const Workbook& workbook, const std::string& name) {
  auto found = std::ranges::find(workbook.sheets, name, &Workbook::Sheet::name);
  if (found == workbook.sheets.end()) {
    found =
        std::ranges::find(workbook.sheets, fold(name), [](const auto& sheet) { return fold(sheet.name); });
  }
  if (found != workbook.sheets.end()) return found->part;
  throw InputError(cat("data.sheet: ", workbook.file.name, " has no sheet ", quote(name), ". It has ",
                       list_sheets(workbook.sheets), '.'));
}

std::string part_of_only_sheet(const Workbook& workbook) {
  if (workbook.sheets.size() == 1) return workbook.sheets[0].part;
  std::vector<Workbook::Sheet> filled = workbook.sheets;
  std::erase_if(filled, [&](const auto& sheet) { return !StoredRows(workbook.file, sheet.part).next(); });
  if (filled.empty()) return workbook.sheets[0].part;  // To be refused as empty.
  if (std::ranges::count(filled, false, &Workbook::Sheet::is_hidden) == 1) {
    return std::ranges::find(filled, false, &Workbook::Sheet::is_hidden)->part;
  }
  throw InputError(cat(workbook.file.name, " has cells in ", count_of(std::ssize(filled), "sheet"), ": ",
                       list_sheets(filled), ". Name one with --data.sheet."));
}

}  // namespace

std::unique_ptr<CellReader> open_sheet(const InputFile& file, const std::optional<std::string>& name,
                                       const TableHints& hints) {
  Workbook workbook(file);
  const std::string part = name ? part_of_named_sheet(workbook, *name) : part_of_only_sheet(workbook);
  return read_grid(std::make_unique<SheetGrid>(std::move(workbook), part), file.name, {}, hints);
}

}  // namespace zoo
