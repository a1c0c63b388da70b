#include "core/io/arrow/arrow_cells.h"

#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/util/float16.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "zoo/log.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo {
namespace {

/// Calls `visit` with the array as its own type, if it holds plain numbers.
template <typename Visit>
bool visit_numbers(const arrow::Array& array, const Visit& visit) {
  const auto attempt = [&]<typename Type>(const Type* /*tag*/) {
    if (array.type_id() != Type::type_id) return false;
    visit(static_cast<const arrow::NumericArray<Type>&>(array));
    return true;
  };
  using Types = std::tuple<arrow::FloatType*, arrow::DoubleType*, arrow::Int8Type*, arrow::Int16Type*,
                           arrow::Int32Type*, arrow::Int64Type*, arrow::UInt8Type*, arrow::UInt16Type*,
                           arrow::UInt32Type*, arrow::UInt64Type*>;
  return std::apply([&](auto... tags) { return (attempt(tags) || ...); }, Types());
}

template <typename Number>
void spell_number(Number value, std::string& text) {
  text.resize(32);
  char* const first = text.data();
  if constexpr (std::is_floating_point_v<Number>) {
    if (std::abs(value) < 1e15 && value == std::floor(value)) {
      spell_number(static_cast<std::int64_t>(value), text);
      return;
    }
  }
  text.resize(std::to_chars(first, first + text.size(), value).ptr - first);
}

/// As pandas writes it: without needless zeros, and with an offset such as +01:00.
std::string tidy_time(std::string text) {
  std::string offset;
  if (text.ends_with('Z')) {
    offset = "+00:00";
    text.pop_back();
  } else if (const std::size_t sign = text.find_first_of("+-", text.find(' ')); sign != std::string::npos) {
    offset = text.substr(sign).insert(3, ":");
    text.resize(sign);
  }
  const std::size_t point = text.find('.');
  if (point != std::string::npos && text.find_first_not_of('0', point + 1) == std::string::npos) {
    text.resize(point);
  }
  if (offset.empty() && text.ends_with(" 00:00:00")) text.resize(text.find(' '));
  return text + offset;
}

std::string in_hexadecimal(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) text += {digits[byte >> 4U], digits[byte & 15U]};
  return text;
}

void spell_bytes(std::string_view bytes, std::string& text) {
  const bool has_controls =
      std::ranges::any_of(bytes, [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); });
  text = !has_controls && to_utf8(to_code_points(bytes)) == bytes ? std::string(trim(bytes))
                                                                  : in_hexadecimal(bytes);
}

}  // namespace

ColumnReader::Column column_of(const arrow::Field& field) {
  const std::string name(trim(field.name()));
  const arrow::Type::type type = field.type()->id();
  // pandas' index is no data, as in its CSV files, where it has no name.
  return {name.starts_with("__index_level_") ? "" : name,
          arrow::is_integer(type) || type == arrow::Type::FLOAT || type == arrow::Type::DOUBLE};
}

void warn_of_nested(const std::string& file, const arrow::Field& field) {
  warn(file, ": passed over the column ", quote(trim(field.name())), ", which holds lists or records.");
}

void copy_numbers(const arrow::Array& array, std::vector<double>& values) {
  values.resize(array.length());
  visit_numbers(
      array, [&](const auto& numbers) { std::copy_n(numbers.raw_values(), values.size(), values.begin()); });
  for (std::int64_t row = 0, end = array.null_count() > 0 ? array.length() : 0; row < end; ++row) {
    if (array.IsNull(row)) values[row] = NAN;
  }
}

arrow::Result<std::shared_ptr<arrow::Array>> plain_array(std::shared_ptr<arrow::Array> array) {
  if (array->type_id() == arrow::Type::EXTENSION) {
    return plain_array(static_cast<const arrow::ExtensionArray&>(*array).storage());
  }
  if (array->type_id() != arrow::Type::TIMESTAMP) return array;
  // Only the cast knows the zone's offsets.
  ARROW_ASSIGN_OR_RAISE(const auto texts, arrow::compute::Cast(*array, arrow::utf8()));
  arrow::StringBuilder times(arrow::system_memory_pool());
  for (const std::optional<std::string_view> time : static_cast<const arrow::StringArray&>(*texts)) {
    ARROW_RETURN_NOT_OK(times.Append(time ? tidy_time(std::string(*time)) : ""));
  }
  return times.Finish();
}

void spell(const arrow::Array& array, std::int64_t row, std::string& text) {
  text.clear();
  if (array.IsNull(row)) return;
  if (array.type_id() == arrow::Type::DICTIONARY) {
    const auto& coded = static_cast<const arrow::DictionaryArray&>(array);
    spell(*coded.dictionary(), coded.GetValueIndex(row), text);
  } else if (array.type_id() == arrow::Type::STRING) {
    text = trim(static_cast<const arrow::StringArray&>(array).GetView(row));
  } else if (array.type_id() == arrow::Type::LARGE_STRING) {
    text = trim(static_cast<const arrow::LargeStringArray&>(array).GetView(row));
  } else if (array.type_id() == arrow::Type::STRING_VIEW) {
    text = trim(static_cast<const arrow::StringViewArray&>(array).GetView(row));
  } else if (array.type_id() == arrow::Type::HALF_FLOAT) {
    spell_number(
        arrow::util::Float16::FromBits(static_cast<const arrow::HalfFloatArray&>(array).Value(row)).ToFloat(),
        text);
  } else if (!visit_numbers(array, [&](const auto& numbers) { spell_number(numbers.Value(row), text); })) {
    const std::shared_ptr<arrow::Scalar> cell = array.GetScalar(row).ValueOrDie();
    if (const auto* const bytes = dynamic_cast<const arrow::BaseBinaryScalar*>(cell.get())) {
      spell_bytes(bytes->view(), text);
    } else {
      text = trim(cell->ToString());
    }
  }
}

void spell_uuid(const arrow::Array& array, std::int64_t row, std::string& text) {
  text.clear();
  if (array.IsNull(row)) return;
  text = in_hexadecimal(static_cast<const arrow::FixedSizeBinaryArray&>(array).GetView(row));
  for (const std::size_t place : {20, 16, 12, 8}) text.insert(place, "-");
}

}  // namespace zoo
