#include "plugins/tabular/table/source.h"

#include <utility>

#include "plugins/tabular/schema.h"
#include "zoo/error.h"

namespace zoo::tabular {
namespace {

constexpr std::size_t block_cells = std::size_t{1} << 17U;
constexpr std::size_t block_bytes = std::size_t{1} << 20U;

template <typename Reader>
class SpeltSource : public TableSource {
 public:
  SpeltSource(std::unique_ptr<Reader> reader, const TableOptions& options) : _reader(std::move(reader)) {
    format = {_reader->format()};
    is_as_written = options.apply(format);
  }

  bool next(Record& record) override { return _reader->next(record); }
  void count_passed_over(const Account& account) override { _reader->count_passed_over(account); }

 private:
  std::unique_ptr<Reader> _reader;
};

template <typename Reader>
std::unique_ptr<TableSource> source_of(std::unique_ptr<Reader> reader, const TableOptions& options) {
  return std::make_unique<SpeltSource<Reader>>(std::move(reader), options);
}

}  // namespace

std::vector<char> TableOptions::apply(RowFormat& table) const {
  table.missing = missing;
  table.date_order = date_order;
  if (rename) rename(table);
  std::vector<char> flags(table.columns.size());
  for (const std::string& pattern : as_written) {
    for (const std::size_t column : match_columns(table.columns, pattern)) flags[column] = 1;
  }
  return flags;
}

void TableOptions::refuse_idle_sheet(const InputFile& file) const {
  if (sheet && !names_workbook) {
    throw InputError(cat("data.sheet has no effect on ", file.name, ", which is no .xlsx workbook."));
  }
}

std::size_t block_rows(const TableFormat& table) {
  return std::min<std::size_t>((block_cells / table.columns.size()) + 2, 4096);
}

std::vector<Record> TableSource::next_block() {
  std::vector<Record> block;
  Record record;
  for (std::size_t bytes = 0; block.size() < block_rows(format) && bytes < block_bytes && next(record);) {
    bytes += record.text.size();
    block.push_back(std::exchange(record, {}));
  }
  return block;
}

std::unique_ptr<TableSource> open_table(const InputFile& file, const TableOptions& options) {
  const TableKind kind = kind_of_table(file);
  if (kind == TableKind::Workbook) return source_of(open_sheet(file, options.sheet, options.hints), options);
  std::unique_ptr<TableSource> source;
  if (kind == TableKind::Text) {
    source = source_of(std::make_unique<TableReader>(file, options.hints), options);
  } else if (kind == TableKind::Json) {
    source = source_of(open_json_rows(file, options.cache_dir, options.hints), options);
  } else {
    source = open_columnar(file, kind, options);
  }
  options.refuse_idle_sheet(file);  // Only now, so that a workbook in a pipe is refused as that.
  return source;
}

}  // namespace zoo::tabular
