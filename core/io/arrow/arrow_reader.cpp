#include <arrow/api.h>
#include <arrow/io/file.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/statistics.h>

#include <cmath>

#include "core/io/arrow/arrow_cells.h"
#include "core/io/arrow/ipc_reader.h"
#include "core/io/arrow/library.h"
#include "zoo/error.h"
#include "zoo/outputs.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr std::int64_t texts_per_read = 1024;

class ParquetReader : public ColumnReader {
 public:
  ParquetReader(const InputFile& file, NestedColumns nested) : _name(file.name) {
    note_reading(file.path);
    parquet::ReaderProperties properties(arrow::system_memory_pool());
    properties.enable_buffered_stream();
    properties.set_buffer_size(std::int64_t{64} << 10U);
    parquet::ArrowReaderProperties conversion(/*use_threads=*/false);
    conversion.set_pre_buffer(false);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.OpenFile(file.path, /*memory_map=*/false, properties));
    _reader = value_of(builder.memory_pool(arrow::system_memory_pool())->properties(conversion)->Build());
    _metadata = _reader->parquet_reader()->metadata();
    for (int group = 0; group < _metadata->num_row_groups(); ++group) {
      _group_rows.push_back(_metadata->RowGroup(group)->num_rows());
    }

    for (const parquet::arrow::SchemaField& field : _reader->manifest().schema_fields) {
      if (field.is_leaf()) {
        add_column(field);
      } else if (nested == NestedColumns::Flatten && field.field->type()->id() == arrow::Type::STRUCT) {
        add_members(field);
      } else {
        warn_of_nested(_name, *field.field);
      }
    }
  }

  std::optional<std::size_t> rows_in(std::size_t group) override {
    return group < _group_rows.size() ? std::optional(_group_rows[group]) : std::nullopt;
  }

  void read_numbers(std::size_t group, std::size_t column, std::size_t piece,
                    const std::function<void(std::span<const double>)>& take) override {
    const auto batches = open_column(group, column, static_cast<std::int64_t>(piece));
    std::vector<double> values;
    for (std::size_t left = _group_rows[group]; left > 0; left -= values.size()) {
      const std::shared_ptr<arrow::Array> array = next_array(*batches);
      copy_numbers(*array, values);
      if (values.size() != std::min(piece, left)) {
        check(arrow::Status::Invalid("a column has the wrong length"));
      }
      take(values);
    }
  }

  std::vector<double> first_numbers(std::size_t column, std::size_t count) override {
    std::vector<double> values;
    if (!_group_rows.empty() && _group_rows[0] > 0) {
      copy_numbers(*next_array(*open_column(0, column, static_cast<std::int64_t>(count))), values);
    }
    return values;
  }

  std::function<std::string_view()> read_texts(std::size_t group, std::size_t column) override {
    const bool is_uuid = _metadata->schema()->Column(_leaves[column])->logical_type()->is_UUID();
    return [this, is_uuid, batches = open_column(group, column, texts_per_read),
            array = std::shared_ptr<arrow::Array>(), row = std::int64_t{0}, text = std::string()]() mutable {
      for (; !array || row == array->length(); row = 0) array = value_of(plain_array(next_array(*batches)));
      (is_uuid ? spell_uuid : spell)(*array, row++, text);
      return std::string_view(text);
    };
  }

 private:
  void check(const arrow::Status& status) const {
    if (!status.ok()) throw InputError(cat(_name, " cannot be read as Parquet: ", quote(status.message())));
  }

  template <typename T>
  T value_of(arrow::Result<T> result) const {
    check(result.status());
    return std::move(result).ValueUnsafe();
  }

  void add_column(const parquet::arrow::SchemaField& field) {
    const arrow::Type::type type = field.field->type()->id();
    Column column = column_of(*field.field);
    column.is_text =
        _metadata->schema()->Column(field.column_index)->physical_type() == parquet::Type::BYTE_ARRAY &&
        !arrow::is_decimal(type);
    if (type == arrow::Type::DOUBLE) {
      find_range<parquet::DoubleStatistics, double>(field.column_index, column);
    }
    if (type == arrow::Type::INT64) {
      find_range<parquet::Int64Statistics, std::int64_t>(field.column_index, column);
    }
    if (type == arrow::Type::UINT64) {
      find_range<parquet::Int64Statistics, std::uint64_t>(field.column_index, column);
    }
    if (type == arrow::Type::INT32) {
      find_range<parquet::Int32Statistics, std::int32_t>(field.column_index, column);
    }
    if (type == arrow::Type::UINT32) {
      find_range<parquet::Int32Statistics, std::uint32_t>(field.column_index, column);
    }
    columns.push_back(std::move(column));
    _leaves.push_back(field.column_index);
  }

  void add_members(const parquet::arrow::SchemaField& record) {
    for (const parquet::arrow::SchemaField& member : record.children) {
      if (!member.is_leaf()) {
        warn_of_nested(_name, *member.field);
        continue;
      }
      add_column(member);
      columns.back().name.insert(0, record.field->name() + '.');
    }
  }

  /// Parquet stores an unsigned `Number` in a signed one.
  template <typename Statistics, typename Number>
  void find_range(int leaf, Column& column) const {
    column.outgrows_float = true;
    double least = INFINITY;
    double greatest = -INFINITY;
    for (int group = 0; group < _metadata->num_row_groups(); ++group) {
      const auto statistics =
          std::dynamic_pointer_cast<Statistics>(_metadata->RowGroup(group)->ColumnChunk(leaf)->statistics());
      if (!statistics || !statistics->HasMinMax()) return;
      least = std::min(least, static_cast<double>(static_cast<Number>(statistics->min())));
      greatest = std::max(greatest, static_cast<double>(static_cast<Number>(statistics->max())));
    }
    if (std::isnan(least + greatest) || least > greatest) return;
    column.least = least;
    column.greatest = greatest;
  }

  std::shared_ptr<arrow::RecordBatchReader> open_column(std::size_t group, std::size_t column,
                                                        std::int64_t rows) {
    _reader->set_batch_size(rows);
    return value_of(_reader->GetRecordBatchReader({static_cast<int>(group)}, {_leaves[column]}));
  }

  std::shared_ptr<arrow::Array> next_array(arrow::RecordBatchReader& batches) const {
    const std::shared_ptr<arrow::RecordBatch> batch = value_of(batches.Next());
    if (!batch) check(arrow::Status::Invalid("a column ends early"));
    check(batch->ValidateFull());
    std::shared_ptr<arrow::Array> array = batch->column(0);
    if (array->type_id() != arrow::Type::STRUCT) return array;
    // It has only the member that was asked for.
    return value_of(
        static_cast<const arrow::StructArray&>(*array).GetFlattenedField(0, arrow::system_memory_pool()));
  }

  std::string _name;
  std::unique_ptr<parquet::arrow::FileReader> _reader;
  std::shared_ptr<parquet::FileMetaData> _metadata;
  std::vector<std::size_t> _group_rows;
  std::vector<int> _leaves;  // Each column's number in the file.
};

std::unique_ptr<ColumnReader> open_with_arrow(const InputFile& file, NestedColumns nested) {
  try {
    return std::make_unique<ParquetReader>(file, nested);
  } catch (const parquet::ParquetException& error) {
    throw InputError(cat(file.name, " cannot be read as Parquet: ", quote(error.what())));
  }
}

}  // namespace

extern "C" const ParquetLibrary zoo_parquet{open_with_arrow, open_ipc};

}  // namespace zoo
