#include <algorithm>
#include <cmath>
#include <ostream>
#include <utility>

#include "core/base/json.h"
#include "core/io/typed_rows.h"
#include "core/records/formats.h"
#include "zoo/error.h"

namespace zoo::records {
namespace {

void append_number(std::string& text, const Column& column, std::size_t row) {
  if (column.field->type == Type::Integer) {
    text += std::to_string(column.integers[row]);
    return;
  }
  const double number = column.reals[row];
  const int digits = column.field->digits;
  const std::size_t start = text.size();
  if (number == 0) {  // Most of a mask is.
    text += '0';
  } else {
    append_real(text, number, digits);
  }
  // Or a reader would take it for an integer.
  if (digits == Field::all_digits && text.find_first_of(".en", start) == std::string::npos) text += ".0";
}

void append_json_text(std::string& json, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (!std::ranges::all_of(text, is_plain)) {
    json += Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
    return;
  }
  json += '"';
  json += text;
  json += '"';
}

void append_json(std::string& json, const Column& column, std::size_t row) {
  const Type type = column.field->type;
  if (column.is_null(row) || (type == Type::Real && !std::isfinite(column.reals[row]))) {
    json += "null";
  } else if (type == Type::Real || type == Type::Integer) {
    append_number(json, column, row);
  } else if (type == Type::Boolean) {
    json += column.integers[row] != 0 ? "true" : "false";
  } else if (type == Type::Text) {
    append_json_text(json, column.text(row));
  } else if (type == Type::List) {
    json += '[';
    for (auto item = column.offsets[row]; item < column.offsets[row + 1]; ++item) {
      if (item > column.offsets[row]) json += ',';
      append_json(json, column.children[0], item);
    }
    json += ']';
  } else if (type == Type::Struct) {
    json += '{';
    for (bool is_first = true; const Column& member : column.children) {
      if (member.field->is_optional && member.is_null(row)) continue;
      if (!std::exchange(is_first, false)) json += ',';
      append_json_text(json, member.field->name);
      json += ':';
      append_json(json, member, row);
    }
    json += '}';
  } else {
    throw InputError(
        cat("the results' field ", quote(column.field->name), " holds bytes, which are no text."));
  }
}

class JsonSink : public Sink {
 public:
  JsonSink(std::ostream& out, Schema schema, bool is_list)
      : Sink(std::move(schema)), _out(out), _is_list(is_list) {}

  void flush() override {
    if (batch.size() == 0) return;
    _text.clear();
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (_is_list) _text += std::exchange(_has_rows, true) ? ',' : '[';
      append_json(_text, batch.rows(), row);
      _text += '\n';
    }
    _out << _text;
    batch.rows().clear();
  }

  void finish() override {
    flush();
    if (_is_list) _out << (_has_rows ? "]\n" : "[]\n");
  }

 private:
  std::ostream& _out;
  bool _is_list;
  bool _has_rows = false;
  std::string _text;
};

void append_plain(std::string& text, const Column& column, std::size_t row) {
  if (column.is_null(row)) return;
  if (column.field->type != Type::Text) {
    append_json(text, column, row);
    return;
  }
  for (const char c : column.text(row)) text += c == '\n' || c == '\r' || c == '\t' ? ' ' : c;
}

class LineSink : public Sink {
 public:
  LineSink(std::ostream& out, Schema schema) : Sink(std::move(schema)), _out(out) {}

  void flush() override {
    std::string text;
    for (std::size_t row = 0; row < batch.size(); ++row) {
      for (const Column& column : batch.rows().children) {
        append_plain(text, column, row);
        text += '\t';
      }
      text.back() = '\n';
    }
    _out << text;
    batch.rows().clear();
  }

 private:
  std::ostream& _out;
};

class CsvSink : public Sink {
 public:
  CsvSink(std::ostream& out, Schema schema, char separator)
      : Sink(std::move(schema)),
        _out(out),
        _columns(flat_columns(batch)),
        _separator(separator),
        _needs_care(cat(separator, "\"\n\r\t=+-@")) {
    for (const FlatColumn& column : _columns) {
      append_text(column.name);
      _text += _separator;
    }
    _text.back() = '\n';
  }

  /// The header waits for a row, so that an early error leaves standard output empty.
  void flush() override {
    if (batch.size() == 0) return;
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const std::size_t start = _text.size();
      for (const FlatColumn& column : _columns) {
        append_cell(*column.column, row);
        _text += _separator;
      }
      _text.back() = '\n';
      if (_text.size() == start + 1) _text.insert(start, "\"\"");  // Readers pass over an empty line.
    }
    _out << _text;
    _text.clear();
    batch.rows().clear();
  }

  void finish() override {
    flush();
    _out << std::exchange(_text, "");
  }

 private:
  void append_cell(const Column& column, std::size_t row) {
    const Type type = column.field->type;
    if (column.is_null(row)) return;
    if (type == Type::Real || type == Type::Integer) {
      append_number(_text, column, row);
    } else if (type == Type::Text) {
      append_text(column.text(row));
    } else {
      std::string json;
      append_json(json, column, row);
      append_text(json);
    }
  }

  void append_text(std::string_view text) {
    if (text.find_first_of(_needs_care) == std::string_view::npos) {
      _text += text;
    } else {
      _text += spreadsheet_cell(text, _separator);
    }
  }

  std::ostream& _out;
  std::vector<FlatColumn> _columns;
  char _separator;
  std::string _needs_care;
  std::string _text;
};

}  // namespace

std::unique_ptr<Sink> make_csv_sink(std::ostream& out, Schema schema, char separator) {
  return std::make_unique<CsvSink>(out, std::move(schema), separator);
}

std::unique_ptr<Sink> make_line_sink(std::ostream& out, Schema schema) {
  return std::make_unique<LineSink>(out, std::move(schema));
}

std::unique_ptr<Sink> make_json_sink(std::ostream& out, Schema schema, bool is_list) {
  return std::make_unique<JsonSink>(out, std::move(schema), is_list);
}

}  // namespace zoo::records
