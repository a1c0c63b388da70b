#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "zoo/table_reader.h"

namespace zoo {

enum class TableKind : std::uint8_t { Text, Json, Workbook, Parquet, Arrow };

/// Judges by the first bytes. A pipe is Text, since looking would use them up, and a request's file is Text
/// or Json, since a small one might unpack to any size. TableReader names what these turn out to be.
TableKind kind_of_table(const InputFile& file);

/// Like TableReader, for a file whose cells come already told apart. They are spelt as CSV would have them.
class CellReader {
 public:
  virtual ~CellReader();

  virtual const TableFormat& format() const = 0;
  virtual bool next(Record& record) = 0;
  virtual void count_passed_over(const Account& account) = 0;
};

/// A sheet of an .xlsx file. Without a name, it must be the only visible one that has cells.
std::unique_ptr<CellReader> open_sheet(const InputFile& file, const std::optional<std::string>& name,
                                       const TableHints& hints);

/// JSON objects, one after another or in a list. Any of them may bring a new key, so finding the columns
/// takes a pass of its own. They are remembered in `cache_dir`, unless that is empty.
std::unique_ptr<CellReader> open_json_rows(const InputFile& file, const std::filesystem::path& cache_dir,
                                           const TableHints& hints);

}  // namespace zoo
