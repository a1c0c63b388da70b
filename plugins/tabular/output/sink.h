#pragma once

#include <memory>
#include <string>
#include <vector>

#include "zoo/predictor.h"

namespace zoo::tabular {

/// A column of the output.
struct Field {
  static constexpr int as_float = 0;

  std::string name;
  bool is_text = false;
  int digits = as_float;
  std::string json_object;  ///< If any, JSON has it in there under `json_key`.
  std::string json_key;
  bool is_share = false;            ///< From 0 to 1, in whole millionths, which are quick to spell.
  std::vector<std::string> values;  ///< All the texts that it may hold, if they are known.
};

/// Takes a table a cell at a time.
class RowSink {
 public:
  virtual ~RowSink() = default;

  virtual void add(std::string_view text) = 0;
  virtual void add(double number) = 0;
  virtual void end_row() = 0;
  /// Where a format has types, a column of texts that are all numbers, truths or dates gets theirs, but for
  /// this.
  virtual void keep_as_text(std::size_t /*column*/) {}
  /// Passes on the rows so far, if the format allows it.
  virtual void flush() {}
  virtual void finish() = 0;
};

/// Writes CSV, or TSV, JSON Lines or Parquet if the destination's extension says so.
std::unique_ptr<RowSink> make_sink(const Destination& destination, const std::vector<Field>& fields);

}  // namespace zoo::tabular
