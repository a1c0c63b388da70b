#include "plugins/tabular/output/sink.h"

#include <nlohmann/json.hpp>

#include <array>
#include <charconv>
#include <cmath>

#include "plugins/tabular/parquet/library.h"
#include "zoo/table_reader.h"

namespace zoo::tabular {
namespace {

constexpr char as_json = '\0';
constexpr std::size_t buffer_bytes = std::size_t{256} << 10U;

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

class TextSink : public RowSink {
 public:
  /// `separator` may be `as_json`.
  TextSink(std::ostream& out, std::vector<Field> fields, char separator)
      : _out(out),
        _fields(std::move(fields)),
        _separator(separator),
        _needs_care(cat(separator, "\"\n\r\t=+-@")) {
    if (_separator == as_json) {
      plan_json();
      return;
    }
    for (const Field& field : _fields) _before.emplace_back(&field == _fields.data() ? 0 : 1, separator);
    for (const Field& field : _fields) TextSink::add(field.name);
    TextSink::end_row();
  }

  void add(std::string_view text) override {
    begin_cell();
    if (_separator == as_json) {
      _text += json_string(text);
      return;
    }
    if (text.find_first_of(_needs_care) == std::string_view::npos) {
      _text += text;
    } else {
      _text += spreadsheet_cell(text, _separator);
    }
  }

  void add(double number) override {
    const Field& field = _fields[_column];
    const int digits = field.digits;
    begin_cell();
    if (number == 0) {  // Most of a mask is.
      _text += '0';
      return;
    }
    if (field.is_share && number > 0 && number < 1) {
      add_millionths(static_cast<int>(std::lrint(number * 1e6)));
      return;
    }
    std::array<char, 32> spelt{};
    _text.append(
        spelt.data(),
        digits == Field::as_float
            ? std::to_chars(spelt.begin(), spelt.end(), static_cast<float>(number)).ptr
            : std::to_chars(spelt.begin(), spelt.end(), number, std::chars_format::general, digits).ptr);
  }

  void end_row() override {
    _text += _end;
    _column = 0;
    if (_text.size() > buffer_bytes) flush();
  }

  void flush() override {
    _out << _text;
    _text.clear();
  }

  void finish() override { flush(); }

 private:
  void begin_cell() {
    const std::string& before = _before[_column++];
    if (before.size() == 1) {
      _text += before[0];  // Far quicker than a string of one.
    } else {
      _text += before;
    }
  }

  void add_millionths(int count) {
    std::array<char, 8> spelt{'0', '.'};
    for (std::size_t place = spelt.size() - 1; place > 1; --place, count /= 10) {
      spelt[place] = static_cast<char>('0' + (count % 10));
    }
    const std::string_view text(spelt.data(), spelt.size());
    _text += text.substr(0, text.find_last_not_of('0') + 1);
  }

  void plan_json() {
    std::string open;
    for (const Field& field : _fields) {
      std::string before = _before.empty() ? "{" : ",";
      if (!open.empty() && field.json_object != open) before = "},";
      if (!field.json_object.empty() && field.json_object != open) {
        before += json_string(field.json_object) + ":{";
      }
      open = field.json_object;
      _before.push_back(cat(before, json_string(open.empty() ? field.name : field.json_key), ':'));
    }
    _end = open.empty() ? "}\n" : "}}\n";
  }

  std::ostream& _out;
  std::vector<Field> _fields;
  char _separator;
  std::string _needs_care;
  std::vector<std::string> _before;  // Each field's value.
  std::string _end = "\n";
  std::string _text;
  std::size_t _column = 0;
};

}  // namespace

std::unique_ptr<RowSink> make_sink(const Destination& destination, const std::vector<Field>& fields) {
  const std::string kind = fold(destination.extension);
  if (kind == ".parquet" || kind == ".pq") return parquet_library().create(destination.stream, fields);
  if (kind == ".jsonl") return std::make_unique<TextSink>(destination.stream, fields, as_json);
  return std::make_unique<TextSink>(destination.stream, fields, kind == ".tsv" ? '\t' : ',');
}

}  // namespace zoo::tabular
