#include <c10/util/ScopeExit.h>

#include <cstring>
#include <ctime>
#include <functional>
#include <iomanip>
#include <map>
#include <optional>
#include <set>

#include "tools/c_api/arrow.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::c_api {
namespace {

using records::Column;
using records::Field;
using records::Type;

constexpr std::int64_t seconds_a_day = 86'400;
constexpr std::size_t bytes_per_check = std::size_t{1} << 20U;

/// One of Arrow's arrays, as a kind of column.
struct Source {
  Field field;
  /// The index counts from the start of the array's buffers.
  std::function<void(std::int64_t index, Column& column)> copy;
};

template <typename T>
T value_at(const void* buffer, std::int64_t index) {
  T value{};
  std::memcpy(&value, static_cast<const char*>(buffer) + (index * sizeof(T)),
              sizeof(T));  // It need not be aligned.
  return value;
}

bool bit_at(const void* buffer, std::int64_t index) {
  return (value_at<std::uint8_t>(buffer, index / 8) >> (index % 8) & 1U) != 0;
}

bool is_null_at(const ArrowArray& array, std::int64_t index) {
  return array.null_count != 0 && array.n_buffers > 0 && array.buffers[0] != nullptr &&
         !bit_at(array.buffers[0], index);
}

void require_sound(bool is_sound, const std::string& what) {
  if (!is_sound) {
    throw InputError(what + " is not a valid Arrow array: it is released, too short, or lacks a part.");
  }
}

/// Null if the format is no integer's.
std::function<std::int64_t(std::int64_t)> integer_reader(std::string_view format, const void* values) {
  const auto reader = [&]<typename T>(T /*tag*/) {
    return [values](std::int64_t index) { return static_cast<std::int64_t>(value_at<T>(values, index)); };
  };
  switch (format.size() == 1 ? format[0] : ' ') {
    case 'c':
      return reader(std::int8_t{});
    case 'C':
      return reader(std::uint8_t{});
    case 's':
      return reader(std::int16_t{});
    case 'S':
      return reader(std::uint16_t{});
    case 'i':
      return reader(std::int32_t{});
    case 'I':
      return reader(std::uint32_t{});
    case 'l':
    case 'L':
      return reader(std::int64_t{});
    default:
      return nullptr;
  }
}

/// As pandas writes it to a CSV file. A time in UTC keeps its hour at midnight.
std::string spell_time(std::int64_t count, std::int64_t per_second, bool is_utc) {
  const std::int64_t fraction = ((count % per_second) + per_second) % per_second;
  const std::time_t seconds = (count - fraction) / per_second;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  const bool is_day = !is_utc && fraction == 0 && seconds % seconds_a_day == 0;
  return cat(std::put_time(&parts, is_day ? "%F" : "%F %T"),
             fraction == 0 ? "" : '.' + std::to_string(per_second + fraction).substr(1),
             is_utc ? "+00:00" : "");
}

std::optional<Source> time_source(const std::string& name, std::string_view format, const void* values) {
  if (format == "tdD") {
    return Source{
        {name}, [values](std::int64_t index, Column& column) {
          column.add_text(spell_time(value_at<std::int32_t>(values, index) * seconds_a_day, 1, false));
        }};
  }
  static const std::map<std::string_view, std::int64_t> units{
      {"tdm", 1000}, {"tss:", 1}, {"tsm:", 1000}, {"tsu:", 1'000'000}, {"tsn:", 1'000'000'000}};
  const auto unit = units.find(format.substr(0, 4));
  if (unit == units.end()) return std::nullopt;
  // Arrow counts in UTC whatever the zone, and that is how a file's times are read.
  const std::string_view zone = format.substr(unit->first.size());
  return Source{
      {name},
      [values, per_second = unit->second, is_utc = !zone.empty()](std::int64_t index, Column& column) {
        column.add_text(spell_time(value_at<std::int64_t>(values, index), per_second, is_utc));
      }};
}

std::string_view viewed_bytes(const ArrowArray& array, std::int64_t index) {
  constexpr std::int32_t inline_bytes = 12;
  const char* view = static_cast<const char*>(array.buffers[1]) + (16 * index);
  const auto size = value_at<std::int32_t>(view, 0);
  if (size <= inline_bytes) return {view + 4, static_cast<std::size_t>(size)};
  return {static_cast<const char*>(array.buffers[2 + value_at<std::int32_t>(view, 2)]) +
              value_at<std::int32_t>(view, 3),
          static_cast<std::size_t>(size)};
}

std::optional<Source> bytes_source(const std::string& name, std::string_view format,
                                   const ArrowArray& array) {
  static const std::set<std::string_view> formats{"u", "U", "vu", "z", "Z", "vz"};
  if (!formats.contains(format)) return std::nullopt;
  require_sound(array.n_buffers >= 3, "the column " + quote(name));
  const Field field{name, format.back() == 'u' || format.back() == 'U' ? Type::Text : Type::Bytes};
  if (format[0] == 'v') {
    return Source{
        field, [&array](std::int64_t index, Column& column) { column.add_text(viewed_bytes(array, index)); }};
  }
  return Source{
      field, [&array, offset = integer_reader(format == "u" || format == "z" ? "i" : "l", array.buffers[1])](
                 std::int64_t index, Column& column) {
        const std::int64_t begin = offset(index);
        const std::int64_t end = offset(index + 1);
        if (begin < 0 || end < begin) require_sound(false, "the column " + quote(column.field->name));
        column.add_text(
            {static_cast<const char*>(array.buffers[2]) + begin, static_cast<std::size_t>(end - begin)});
      }};
}

std::optional<Source> number_source(const std::string& name, std::string_view format, const void* values) {
  if (format == "b") {
    return Source{{name, Type::Boolean},
                  [values](std::int64_t index, Column& column) { column.add(bit_at(values, index)); }};
  }
  if (format == "g") {
    return Source{{name, Type::Real}, [values](std::int64_t index, Column& column) {
                    column.add_real(value_at<double>(values, index));
                  }};
  }
  if (format == "f") {
    return Source{
        {.name = name, .type = Type::Real, .digits = Field::as_float},
        [values](std::int64_t index, Column& column) { column.add_real(value_at<float>(values, index)); }};
  }
  if (format == "L") {  // It may not fit.
    return Source{{name}, [values](std::int64_t index, Column& column) {
                    column.add_text(std::to_string(value_at<std::uint64_t>(values, index)));
                  }};
  }
  const auto integer = integer_reader(format, values);
  if (!integer) return std::nullopt;
  return Source{{name, Type::Integer},
                [integer](std::int64_t index, Column& column) { column.add(integer(index)); }};
}

void copy_cell(const Source& source, const ArrowArray& array, std::int64_t row, Column& column) {
  if (is_null_at(array, array.offset + row)) {
    column.add({});
  } else {
    source.copy(array.offset + row, column);
  }
}

Source source_of(const std::string& name, const ArrowSchema& schema, const ArrowArray& array) {
  const std::string what = "the column " + quote(name);
  require_sound(schema.format != nullptr && array.offset >= 0, what);
  const std::string_view format = schema.format;
  if (format == "n") return {{name}, [](std::int64_t /*index*/, Column& column) { column.add({}); }};
  const void* values = array.n_buffers > 1 ? array.buffers[1] : nullptr;
  std::optional<Source> source = bytes_source(name, format, array);
  if (!source) source = number_source(name, format, values);
  if (!source) source = time_source(name, format, values);
  if (!source) {
    throw InputError(cat(what, " has Arrow's type ", quote(format),
                         ", which is no number, truth, time, text or bytes. Cast it, or leave it out."));
  }
  require_sound(values != nullptr || array.length == 0, what);
  if (schema.dictionary == nullptr) return *source;

  const auto code_at = integer_reader(format, values);
  require_sound(array.dictionary != nullptr && code_at != nullptr, what);
  const Source words = source_of(name, *schema.dictionary, *array.dictionary);
  return {words.field, [=, &dictionary = *array.dictionary](std::int64_t index, Column& column) {
            const std::int64_t code = code_at(index);
            require_sound(code >= 0 && code < dictionary.length, what);
            copy_cell(words, dictionary, code, column);
          }};
}

/// The quick way for a column of plain numbers without nulls. False for any other.
bool copy_plain_numbers(const ArrowSchema& schema, const ArrowArray& array, const ArrowArray& rows,
                        Column& column) {
  if (schema.dictionary != nullptr || array.null_count != 0 || rows.length == 0) return false;
  const auto copy = [&]<typename From, typename To>(std::string_view format, From /*tag*/,
                                                    std::vector<To>& values) {
    if (format != schema.format) return false;
    const void* const buffer = array.buffers[1];
    const std::int64_t first = array.offset + rows.offset;
    values.resize(column.size = rows.length);
    for (std::size_t row = 0; row < values.size(); ++row) values[row] = value_at<From>(buffer, first + row);
    return true;
  };
  return copy("f", float{}, column.reals) || copy("g", double{}, column.reals) ||
         copy("l", std::int64_t{}, column.integers) || copy("i", std::int32_t{}, column.integers) ||
         copy("C", std::uint8_t{}, column.integers);
}

}  // namespace

std::shared_ptr<const records::Batch> import_rows(const ArrowSchema& schema, const ArrowArray& rows) {
  require_sound(schema.release != nullptr && rows.release != nullptr && schema.format != nullptr &&
                    schema.n_children == rows.n_children && rows.length >= 0 && rows.offset >= 0,
                "the input");
  if (std::string_view(schema.format) != "+s") {
    throw InputError(cat("the input has Arrow's type ", quote(schema.format),
                         ". Give a record batch: a struct of named columns."));
  }
  std::vector<Source> sources;
  records::Schema fields;
  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    const std::string name = schema.children[i]->name != nullptr ? schema.children[i]->name : "";
    require_sound(rows.children[i]->length >= rows.offset + rows.length, "the column " + quote(name));
    fields.push_back(sources.emplace_back(source_of(name, *schema.children[i], *rows.children[i])).field);
  }

  const auto batch = std::make_shared<records::Batch>(std::move(fields));
  for (std::int64_t row = 0; rows.null_count != 0 && row < rows.length; ++row) {
    if (is_null_at(rows, rows.offset + row)) {
      throw InputError(cat("row ", row + 1, " of the input is null as a whole."));
    }
  }
  // Asking reads a file of the kernel's, which takes longer than copying a short column.
  const std::size_t column_bytes = 2 * sizeof(double) * rows.length;
  const std::size_t columns_per_check = (bytes_per_check / (column_bytes + 1)) + 1;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    Column& column = batch->rows().children[i];
    if (i % columns_per_check == 0) {
      require_memory(column_bytes * std::min(columns_per_check, sources.size()));
    }
    if (copy_plain_numbers(*schema.children[i], *rows.children[i], rows, column)) continue;
    for (std::int64_t row = rows.offset; row < rows.offset + rows.length; ++row) {
      copy_cell(sources[i], *rows.children[i], row, column);
    }
  }
  batch->rows().size = rows.length;
  return batch;
}

std::shared_ptr<const records::Batch> import_next_rows(ArrowArrayStream& stream) {
  require_sound(stream.release != nullptr, "the input");
  ArrowSchema schema{};
  ArrowArray rows{};
  const auto release_both = c10::make_scope_exit([&] {
    if (schema.release != nullptr) schema.release(&schema);
    if (rows.release != nullptr) rows.release(&rows);
  });
  if (stream.get_next(&stream, &rows) != 0 ||
      (rows.release != nullptr && stream.get_schema(&stream, &schema) != 0)) {
    const char* const why = stream.get_last_error(&stream);
    throw std::runtime_error(
        cat("the input's stream failed: ", why != nullptr ? why : "it does not say why."));
  }
  return rows.release != nullptr ? import_rows(schema, rows) : nullptr;
}

}  // namespace zoo::c_api
