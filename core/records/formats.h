#pragma once

#include <memory>
#include <string>
#include <vector>

#include "zoo/records.h"

namespace zoo::records {

/// An ending in its usual spelling: ".jsonl" for ".NDJSON".
std::string format_of(const std::string& ending);

/// Whether an ending, such as ".csv", promises a format.
bool names_format(const std::string& ending);

/// Those in which `open_sink` can write this schema.
std::vector<std::string> formats_for(const Schema& schema);

/// A column of a flat format.
struct FlatColumn {
  std::string name;
  const Column* column;
};

/// The batch's columns, with the members of a struct in its place.
std::vector<FlatColumn> flat_columns(const Batch& batch);

/// `separator` is a comma or a tab. A list is JSON in one cell.
std::unique_ptr<Sink> make_csv_sink(std::ostream& out, Schema schema, char separator);

/// Cells between tabs, without a header or quotes.
std::unique_ptr<Sink> make_line_sink(std::ostream& out, Schema schema);

/// An object on each line, and if `is_list` all of them in one list.
std::unique_ptr<Sink> make_json_sink(std::ostream& out, Schema schema, bool is_list);

/// All that libzoo_parquet_writer offers.
using MakeParquetSink = std::unique_ptr<Sink> (*)(std::ostream& out, Schema schema);

}  // namespace zoo::records
