#include <arrow/api.h>
#include <arrow/io/interfaces.h>
#include <parquet/arrow/writer.h>
#include <parquet/exception.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "core/records/formats.h"
#include "zoo/memory.h"
#include "zoo/record_cache.h"
#include "zoo/spool.h"

namespace zoo::records {
namespace {

constexpr std::size_t tile_bytes = std::size_t{4} << 20U;
constexpr std::size_t chunk_bytes = std::size_t{4} << 20U;  // Of a row group's longest column.

constexpr std::uint32_t null_length = UINT32_MAX;

class StreamOutput : public arrow::io::OutputStream {
 public:
  explicit StreamOutput(std::ostream& out) : _out(out) {}

  arrow::Status Write(const void* data, std::int64_t bytes) override {
    _out.write(static_cast<const char*>(data), bytes);
    _position += bytes;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override { return _position; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  std::ostream& _out;
  std::int64_t _position = 0;
};

/// Only if the number is spelt just so again, which 007 and 1.10 are not.
template <typename Number>
std::optional<Number> exact_number(std::string_view text) {
  if (std::is_floating_point_v<Number> && text.ends_with(".0")) text.remove_suffix(2);
  Number value{};
  std::array<char, 32> spelt{};
  std::from_chars(text.begin(), text.end(), value);
  std::to_chars_result end{};
  if constexpr (std::is_floating_point_v<Number>) {
    if (!(std::abs(value) < 1e15)) return std::nullopt;
    end = std::to_chars(spelt.begin(), spelt.end(), value, std::chars_format::fixed);
  } else {
    end = std::to_chars(spelt.begin(), spelt.end(), value);
  }
  return std::string_view(spelt.data(), end.ptr) == text ? std::optional(value) : std::nullopt;
}

std::optional<bool> exact_boolean(std::string_view text) {
  if (text == "true" || text == "True" || text == "TRUE") return true;
  return text == "false" || text == "False" || text == "FALSE" ? std::optional(false) : std::nullopt;
}

std::optional<std::int32_t> exact_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const auto day = arrow::Scalar::Parse(arrow::date32(), text);
  return day.ok() ? std::optional(static_cast<const arrow::Date32Scalar&>(**day).value) : std::nullopt;
}

std::optional<std::string_view> any_text(std::string_view text) {
  return text;
}

/// A type that a column of texts gets if all its cells are of it.
struct TextType {
  std::shared_ptr<arrow::DataType> type;
  bool (*holds)(std::string_view text);
  arrow::Status (*append)(arrow::ArrayBuilder& builder, std::string_view text);
};

template <typename Builder, auto Parse>
TextType text_type() {
  return {Builder().type(), [](std::string_view text) { return Parse(text).has_value(); },
          [](arrow::ArrayBuilder& builder, std::string_view text) {
            const auto value = Parse(text);
            return value ? static_cast<Builder&>(builder).Append(*value) : builder.AppendNull();
          }};
}

/// A column's cells in the tile that is being filled: floats, doubles, or texts behind their lengths.
struct ColumnBuffer {
  std::string bytes;
  std::size_t group_bytes = 0;
  std::vector<TextType> types;  // Those that are still possible, the best first. None for numbers.
  bool is_float = false;
  bool has_values = false;

  std::shared_ptr<arrow::DataType> type() const {
    if (types.empty()) return is_float ? arrow::float32() : arrow::float64();
    return text().type;
  }
  const TextType& text() const { return has_values ? types.front() : types.back(); }

  void narrow_to(std::string_view cell) {
    if (cell.empty()) return;
    has_values = true;
    std::erase_if(types, [&](const TextType& one) { return !one.holds(cell); });
  }

  template <typename T>
  void put(T value) {
    put_values(bytes, &value, 1);
  }

  void append(const Column& cells) {
    const Type kind = cells.field->type;
    if (cells.stays_text) types.erase(types.begin(), types.end() - 1);
    for (std::size_t row = 0; row < cells.size; ++row) {
      if (kind == Type::Real) {
        const double number = cells.is_null(row) ? NAN : cells.reals[row];
        is_float ? put(static_cast<float>(number)) : put(number);
      } else if (cells.is_null(row)) {
        put(null_length);
      } else if (kind == Type::Integer) {
        append_text(std::to_string(cells.integers[row]));
      } else if (kind == Type::Boolean) {
        append_text(cells.integers[row] != 0 ? "true" : "false");
      } else {
        if (cells.field->values.empty()) narrow_to(cells.text(row));
        append_text(cells.text(row));
      }
    }
  }

  void append_text(std::string_view cell) {
    put(static_cast<std::uint32_t>(cell.size()));
    bytes += cell;
  }
};

template <typename Builder>
void append_numbers(arrow::ArrayBuilder& builder, std::string_view bytes) {
  auto& numbers = static_cast<Builder&>(builder);
  for (typename Builder::value_type value = 0; !bytes.empty();) {
    take_values(bytes, &value, 1);
    PARQUET_THROW_NOT_OK(std::isnan(value) ? numbers.AppendNull() : numbers.Append(value));
  }
}

void append_texts(arrow::ArrayBuilder& builder, const TextType& type, std::string_view bytes) {
  for (std::uint32_t length = 0; !bytes.empty();) {
    take_values(bytes, &length, 1);
    if (length == null_length) {
      PARQUET_THROW_NOT_OK(builder.AppendNull());
      continue;
    }
    PARQUET_THROW_NOT_OK(type.append(builder, bytes.substr(0, length)));
    bytes.remove_prefix(length);
  }
}

std::vector<TextType> possible_types(const Field& field) {
  const TextType integer = text_type<arrow::Int64Builder, exact_number<std::int64_t>>();
  const TextType boolean = text_type<arrow::BooleanBuilder, exact_boolean>();
  const TextType text = text_type<arrow::StringBuilder, any_text>();
  if (field.type == Type::Real) return {};
  if (field.type == Type::Integer) return {integer};
  if (field.type == Type::Boolean) return {boolean};
  if (field.type == Type::Bytes) return {text_type<arrow::BinaryBuilder, any_text>()};
  if (!field.may_be_typed) return {text};
  return {integer,
          text_type<arrow::UInt64Builder, exact_number<std::uint64_t>>(),
          text_type<arrow::DoubleBuilder, exact_number<double>>(),
          boolean,
          text_type<arrow::Date32Builder, exact_date>(),
          text};
}

/// Rows go to a spool in tiles, and the file is written from there a column at a time. So memory does not
/// grow with the columns, row groups can be long, and a column's type follows from all its cells.
class ParquetSink : public Sink {
 public:
  ParquetSink(std::ostream& out, Schema schema)
      : Sink(std::move(schema)), _out(out), _fields(flat_columns(batch)), _columns(_fields.size()) {
    for (std::size_t i = 0; i < _fields.size(); ++i) {
      const Field& field = *_fields[i].column->field;
      _columns[i].is_float = field.digits == Field::as_float || field.digits == Field::millionths;
      _columns[i].types = possible_types(field);
      for (const std::string& value : field.values) _columns[i].narrow_to(value);
    }
  }

  void flush() override {
    if (batch.size() == 0) return;
    for (std::size_t i = 0; i < _fields.size(); ++i) {
      const std::size_t before = _columns[i].bytes.size();
      _columns[i].append(*_fields[i].column);
      _bytes += _columns[i].bytes.size() - before;
    }
    batch.rows().clear();
    if (_bytes >= tile_bytes) spool_tile();
  }

  void finish() override {
    flush();
    if (_bytes > 0) spool_tile();
    arrow::FieldVector fields;
    parquet::WriterProperties::Builder properties;
    properties.compression(parquet::Compression::SNAPPY)
        ->memory_pool(arrow::system_memory_pool())
        ->disable_dictionary();
    for (std::size_t i = 0; i < _fields.size(); ++i) {
      fields.push_back(arrow::field(_fields[i].name, _columns[i].type()));
      if (!_columns[i].types.empty()) properties.enable_dictionary(_fields[i].name);
      std::string().swap(_columns[i].bytes);
    }
    PARQUET_ASSIGN_OR_THROW(const auto writer, parquet::arrow::FileWriter::Open(
                                                   *arrow::schema(fields), arrow::system_memory_pool(),
                                                   std::make_shared<StreamOutput>(_out), properties.build()));
    for (const std::vector<std::uint64_t>& tiles : _groups) {
      PARQUET_THROW_NOT_OK(writer->NewRowGroup());
      for (std::size_t column = 0; column < _columns.size(); ++column) {
        PARQUET_THROW_NOT_OK(writer->WriteColumnChunk(*read_column(column, tiles)));
      }
      require_memory(0);
    }
    PARQUET_THROW_NOT_OK(writer->Close());
  }

 private:
  /// A tile is where each of its columns starts, where the last ends, and then the columns.
  void spool_tile() {
    if (std::exchange(_is_group_full, false)) _groups.emplace_back();
    _groups.back().push_back(_spool.bytes());
    std::vector<std::uint64_t> starts{_spool.bytes() + ((_columns.size() + 1) * sizeof(std::uint64_t))};
    for (const ColumnBuffer& column : _columns) starts.push_back(starts.back() + column.bytes.size());
    _spool.append(std::span(starts));
    for (ColumnBuffer& column : _columns) {
      _spool.append(std::span(column.bytes));
      column.group_bytes = (_groups.back().size() > 1 ? column.group_bytes : 0) + column.bytes.size();
      _is_group_full = _is_group_full || column.group_bytes >= chunk_bytes;
      column.bytes.clear();
    }
    _bytes = 0;
  }

  std::shared_ptr<arrow::Array> read_column(std::size_t index, std::span<const std::uint64_t> tiles) const {
    const ColumnBuffer& column = _columns[index];
    PARQUET_ASSIGN_OR_THROW(const auto builder,
                            arrow::MakeBuilder(column.type(), arrow::system_memory_pool()));
    std::string bytes;
    for (const std::uint64_t tile : tiles) {
      std::array<std::uint64_t, 2> ends{};
      _spool.read(tile + (index * sizeof(std::uint64_t)),
                  std::as_writable_bytes(std::span<std::uint64_t>(ends)));
      bytes.resize(ends[1] - ends[0]);
      _spool.read(ends[0], std::span(bytes));
      if (!column.types.empty()) {
        append_texts(*builder, column.text(), bytes);
      } else if (column.is_float) {
        append_numbers<arrow::FloatBuilder>(*builder, bytes);
      } else {
        append_numbers<arrow::DoubleBuilder>(*builder, bytes);
      }
    }
    PARQUET_ASSIGN_OR_THROW(auto array, builder->Finish());
    return array;
  }

  std::ostream& _out;
  std::vector<FlatColumn> _fields;
  std::vector<ColumnBuffer> _columns;

  std::size_t _bytes = 0;  // In all the buffers.
  Spool _spool;
  std::vector<std::vector<std::uint64_t>> _groups;  // Where each tile of each row group starts.
  bool _is_group_full = true;
};

std::unique_ptr<Sink> make_arrow_sink(std::ostream& out, Schema schema) {
  return std::make_unique<ParquetSink>(out, std::move(schema));
}

}  // namespace

extern "C" const MakeParquetSink zoo_parquet_writer = make_arrow_sink;

}  // namespace zoo::records
