#include "core/records/formats.h"

#include <dlfcn.h>

#include <algorithm>
#include <set>

#include "zoo/companion.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::records {
namespace {

/// Any other ending, such as .txt or .de, gets what the family usually writes.
const std::set<std::string> promising_endings{
    ".arrow", ".bcf", ".bz2", ".csv", ".docx",    ".feather", ".gvcf", ".h5",  ".json",
    ".jsonl", ".npy", ".npz", ".ods", ".parquet", ".pdf",     ".pkl",  ".png", ".srt",
    ".tsv",   ".vcf", ".vtt", ".xls", ".xlsx",    ".xz",      ".zip",  ".zst"};

bool is_flat(const Field& field) {
  return field.children.empty() || !field.flat_prefix.empty();
}

std::unique_ptr<Sink> make_parquet_sink(std::ostream& out, Schema schema) {
  // In a library of its own, so that Arrow is loaded only for Parquet.
  const auto* make = static_cast<const MakeParquetSink*>(load_companion("zoo_parquet_writer"));
  if (make == nullptr) {
    throw InputError(cat("this zoo cannot read or write Parquet (", dlerror(), "). Use CSV."));
  }
  return (*make)(out, std::move(schema));
}

}  // namespace

std::string format_of(const std::string& ending) {
  const std::string format = fold(ending);
  if (format == ".pq") return ".parquet";
  return format == ".ndjson" ? ".jsonl" : format;
}

bool names_format(const std::string& ending) {
  return promising_endings.contains(format_of(ending));
}

std::vector<std::string> formats_for(const Schema& schema) {
  std::vector<std::string> formats{".csv", ".tsv", ".jsonl", ".json"};
  if (!schema.empty() && std::ranges::all_of(schema, is_flat)) formats.emplace_back(".parquet");
  return formats;
}

std::vector<FlatColumn> flat_columns(const Batch& batch) {
  std::vector<FlatColumn> flat;
  for (const Column& column : batch.rows().children) {
    const Field& field = *column.field;
    if (field.flat_prefix.empty()) {
      flat.push_back({field.name, &column});
      continue;
    }
    for (const Column& member : column.children) {
      flat.push_back({field.flat_prefix + member.field->name, &member});
    }
  }
  return flat;
}

std::unique_ptr<Sink> open_sink(std::ostream& out, const std::string& ending, Schema schema) {
  const std::string format = format_of(ending);
  if (const auto known = formats_for(schema);
      names_format(format) && std::ranges::count(known, format) == 0) {
    throw InputError(cat("-o: these results cannot be written as ", format,
                         ". Choose another ending, such as ", join(known), '.'));
  }
  if (format == ".parquet") return make_parquet_sink(out, std::move(schema));
  if (format == ".json" || format == ".jsonl") {
    return make_json_sink(out, std::move(schema), format == ".json");
  }
  return make_csv_sink(out, std::move(schema), format == ".tsv" ? '\t' : ',');
}

}  // namespace zoo::records
