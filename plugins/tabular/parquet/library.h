#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "zoo/inputs.h"

namespace zoo::tabular {

/// One thread's view of a Parquet file. Whatever is wrong with the file is an InputError.
class ParquetReader {
 public:
  struct Column {
    std::string name;
    bool is_number = false;
    bool is_text = false;
    bool outgrows_float = false;
    double least = 0;  ///< These two are 0 unless it does, and the file tells them.
    double greatest = 0;
  };

  virtual ~ParquetReader() = default;

  virtual std::vector<double> first_numbers(std::size_t column, std::size_t count) = 0;
  /// Passes on a row group's values, `piece` at a time, with NaN for null.
  virtual void read_numbers(std::size_t group, std::size_t column, std::size_t piece,
                            const std::function<void(std::span<const double>)>& take) = 0;
  /// Each call gives the next cell, as CSV would spell it, until the one after.
  virtual std::function<std::string_view()> read_texts(std::size_t group, std::size_t column) = 0;

  std::vector<Column> columns;
  std::vector<std::size_t> group_rows;
};

/// All that libzoo_parquet offers.
struct ParquetLibrary {
  std::unique_ptr<ParquetReader> (*open)(const InputFile& file);
};

/// Loads it, with Arrow, the first time.
const ParquetLibrary& parquet_library();

}  // namespace zoo::tabular
