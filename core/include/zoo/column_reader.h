#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/inputs.h"

namespace zoo {

/// One thread's view of a file that has groups of rows, each stored by column. Whatever is wrong with the
/// file is an InputError.
class ColumnReader {
 public:
  struct Column {
    std::string name;
    bool is_number = false;
    bool is_text = false;
    bool outgrows_float = false;
    double least = 0;  ///< These two are 0 unless it does, and the file tells them.
    double greatest = 0;
  };

  virtual ~ColumnReader() = default;

  /// Nothing behind the last group. They are asked for in order, and only the last one asked for is read.
  virtual std::optional<std::size_t> rows_in(std::size_t group) = 0;
  virtual std::vector<double> first_numbers(std::size_t column, std::size_t count) = 0;
  /// Passes on a row group's values, `piece` at a time, with NaN for null.
  virtual void read_numbers(std::size_t group, std::size_t column, std::size_t piece,
                            const std::function<void(std::span<const double>)>& take) = 0;
  /// Each call gives the next cell, as CSV would spell it, until the one after.
  virtual std::function<std::string_view()> read_texts(std::size_t group, std::size_t column) = 0;

  std::vector<Column> columns;
};

/// What becomes of a column of records. Their members would be named as in "translation.en".
enum class NestedColumns : std::uint8_t { PassOver, Flatten };

/// The first call of either loads Arrow.
std::unique_ptr<ColumnReader> open_parquet(const InputFile& file,
                                           NestedColumns nested = NestedColumns::PassOver);
std::unique_ptr<ColumnReader> open_arrow(const InputFile& file);

}  // namespace zoo
