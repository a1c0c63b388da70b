#include "tools/serve/json_body.h"

#include <algorithm>
#include <utility>

#include "core/io/typed_rows.h"
#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::serve {
namespace {

using nlohmann::json;

constexpr std::size_t max_json_values = 1'000'000;
constexpr std::size_t max_flat_key_bytes = std::size_t{32} << 20U;

class LosslessBuilder : public json::json_sax_t {
 public:
  explicit LosslessBuilder(json& root) : _next(&root) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t /*rounded*/, const string_t& text) override {
    return add(json::binary(std::vector<std::uint8_t>(text.begin(), text.end())));
  }
  bool string(string_t& text) override { return add(std::move(text)); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return add(json::object()); }
  bool start_array(std::size_t /*size*/) override { return add(json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    if (_open.back()->contains(name)) throw InputError(cat("a JSON object has ", quote(name), " twice."));
    _next = &(*_open.back())[name];
    return true;
  }

  bool parse_error(std::size_t /*byte*/, const std::string& /*token*/,
                   const json::exception& error) override {
    throw InputError(cat("the body is not JSON: ", std::string_view(error.what()).substr(0, 300)));
  }

 private:
  bool add(json value) {
    if (!_open.empty() && _open.back()->is_array()) _next = &_open.back()->emplace_back();
    *_next = std::move(value);
    if (_next->is_structured()) _open.push_back(_next);
    return true;
  }

  bool close() {
    _open.pop_back();
    return true;
  }

  json* _next;
  std::vector<json*> _open;
};

records::Type type_of_column(const json& rows, const std::string& column) {
  const auto are_all = [&](const auto& holds) {
    return std::ranges::all_of(rows,
                               [&](const json& row) { return row[column].is_null() || holds(row[column]); });
  };
  if (are_all([](const json& cell) { return cell.is_boolean(); })) return records::Type::Boolean;
  const auto is_integer = [](const json& cell) {
    return cell.is_number_unsigned() ? cell.get<std::uint64_t>() <= INT64_MAX : cell.is_number_integer();
  };
  return are_all(is_integer) ? records::Type::Integer : records::Type::Text;
}

void flatten_rows(json& rows, const std::string& name) {
  std::size_t key_bytes = 0;
  for (json& row : rows) {
    if (!row.is_object() || std::ranges::none_of(row, &json::is_object)) continue;
    std::vector<std::pair<std::string, json>> objects;  // With their prefixes.
    objects.emplace_back("", std::exchange(row, json::object()));
    while (!objects.empty()) {
      auto [prefix, object] = std::move(objects.back());
      objects.pop_back();
      for (auto member = object.begin(); member != object.end(); ++member) {
        const std::string path = prefix + member.key();
        key_bytes += path.size();
        if (key_bytes > max_flat_key_bytes) throw InputError(quote(name) + ": the nested keys are too long.");
        if (member->is_object()) {
          objects.emplace_back(path + '.', std::move(*member));
        } else if (!row.emplace(path, std::move(*member)).second) {
          throw InputError(cat(quote(name), ": a row has ", quote(path), " twice."));
        }
      }
    }
  }
}

void require_same_keys(const json& rows, const std::string& name) {
  const auto require_keys = [&](std::size_t having, std::size_t other) {
    for (const auto& [key, value] : rows[having].items()) {
      if (rows[other].contains(key)) continue;
      throw InputError(cat(quote(name), ": row ", having + 1, " has ", quote(key), " and row ", other + 1,
                           " has not. Give each row the same keys, with null for a missing value."));
    }
  };
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!rows[row].is_object()) {
      throw InputError(
          cat(quote(name), ": expected row ", row + 1, " to be an object, with a key for each column."));
    }
    require_keys(0, row);
    require_keys(row, 0);
  }
}

bool may_show_decimal_comma(const json& row) {
  static const Pattern comma(R"(,\d)");
  return std::ranges::any_of(row, [](const json& cell) {
    return cell.is_string() && !comma.find_all(cell.get_ref<const std::string&>()).empty();
  });
}

}  // namespace

void require_modest_json(std::string_view body) {
  const std::size_t first = body.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  if (first == std::string_view::npos || (body[first] != '{' && body[first] != '[')) return;
  std::size_t values = 0;
  bool is_in_string = false;
  for (std::size_t i = first; i < body.size(); ++i) {
    const char c = body[i];
    i += c == '\\' ? 1 : 0;
    is_in_string = is_in_string != (c == '"');
    values += !is_in_string && (c == ',' || c == '[' || c == '{') ? 1 : 0;
  }
  if (values > max_json_values) throw InputError("the JSON has over a million values. Send fewer at a time.");
}

json parse_object(const std::string& body, const std::string& list_key) {
  require_modest_json(body);
  json parsed;
  LosslessBuilder builder(parsed);
  json::sax_parse(body, &builder);
  if (parsed.is_array() && !list_key.empty()) {
    json named;
    named[list_key] = std::move(parsed);
    return named;
  }
  if (!parsed.is_object()) throw InputError("expected a JSON object, with a key for each input.");
  return parsed;
}

std::string text_of(const json& scalar, const std::string& name) {
  if (scalar.is_structured()) {
    throw InputError(cat(quote(name), ": expected a string, a number, true, false or null."));
  }
  if (scalar.is_null()) return "";
  if (scalar.is_binary()) return {scalar.get_binary().begin(), scalar.get_binary().end()};
  return scalar.is_string() ? scalar.get<std::string>() : scalar.dump();
}

std::shared_ptr<const records::Batch> table_of(json rows, const std::string& name, bool names_comma) {
  flatten_rows(rows, name);
  require_same_keys(rows, name);
  records::Schema schema;
  if (!rows.empty()) {
    for (const auto& [column, value] : rows[0].items()) {
      schema.push_back({column, type_of_column(rows, column)});
    }
  }
  const auto table = std::make_shared<records::Batch>(std::move(schema));
  const bool may_have_commas = names_comma || std::ranges::any_of(rows, may_show_decimal_comma);
  for (const json& row : rows) {
    auto column = table->rows().children.begin();
    for (const json& value : row) {
      const records::Field& field = *column->field;
      if (value.is_null()) {
        column->add({});
      } else if (field.type == records::Type::Text) {
        std::string text = text_of(value, field.name);
        if (may_have_commas && value.is_binary()) clarify_point(text);
        column->add_text(text);
      } else {
        column->add(value.is_boolean() ? records::Value(value.get<bool>())
                                       : records::Value(value.get<std::int64_t>()));
      }
      ++column;
    }
    table->rows().end_cell();
  }
  return table;
}

}  // namespace zoo::serve
