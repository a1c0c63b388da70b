#include "plugins/tabular/table/source.h"

#include <fstream>
#include <utility>

#include "plugins/tabular/schema.h"

namespace zoo::tabular {
namespace {

constexpr std::size_t block_cells = std::size_t{1} << 17U;
constexpr std::size_t block_bytes = std::size_t{1} << 20U;

class TextSource : public TableSource {
 public:
  TextSource(const InputFile& file, const TableOptions& options) : _reader(file, options.hints) {
    format = {_reader.format()};
    is_as_written = options.apply(format);
  }

  bool next(Record& record) override { return _reader.next(record); }
  void count_passed_over(const Account& account) override { _reader.count_passed_over(account); }

 private:
  TableReader _reader;
};

bool is_parquet(const InputFile& file) {
  std::string start(4, ' ');
  std::error_code ignored;
  // Not from a request: a small file may unpack to any size, unseen by the memory budget.
  if (file.is_upload || file.path == "/dev/stdin" || !std::filesystem::is_regular_file(file.path, ignored)) {
    return false;
  }
  std::ifstream in(file.path);
  // The next byte tells it from a header that starts with PAR1.
  return in.read(start.data(), 4) && start == "PAR1" && in.peek() < ' ' && in.peek() != '\t' &&
         in.peek() != '\n' && in.peek() != '\r';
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
  return is_parquet(file) ? open_parquet(file, options) : std::make_unique<TextSource>(file, options);
}

}  // namespace zoo::tabular
