#include "core/predict/line_formats.h"

#include <algorithm>
#include <sstream>

#include "core/base/json.h"
#include "zoo/table_reader.h"
#include "zoo/text.h"

namespace zoo {
namespace {

/// A line that is not a JSON object is the prediction itself.
Json record_of(const std::string& line) {
  Json parsed = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (parsed.is_object()) return parsed;
  return {{"prediction", parsed.is_number() ? parsed : Json(line)}};
}

/// Lets a family write its lines, and writes them on as records.
class Reformatter : public ResultWriter {
 public:
  Reformatter(Predictor& predictor, const Destination& destination, std::string format,
              const std::string& asked)
      : _out(destination.stream),
        _format(std::move(format)),
        _writer(predictor.writer({_written, destination.name, asked})) {}

  void write(const std::any& result) override {
    _writer->write(result);
    pass_on();
  }

  void finish() override {
    try {
      _writer->finish();
    } catch (const PartialResult&) {
      close();
      throw;
    }
    close();
  }

  bool needs_all() const override { return _writer->needs_all(); }
  std::string describe(std::int64_t items) const override { return _writer->describe(items); }
  void published(const std::filesystem::path& file) override { _writer->published(file); }

 private:
  bool is_table() const { return _format == ".csv" || _format == ".tsv"; }

  void pass_on() {
    _pending += std::move(_written).str();
    const std::size_t end = _pending.rfind('\n');
    if (end == std::string::npos) return;
    const std::vector<std::string> lines = split(std::string_view(_pending).substr(0, end), '\n');
    _pending.erase(0, end + 1);
    // More than a line for the first result is a header: the family writes a table of its own.
    if (_records == 0 && is_table() && lines.size() > 1 && !lines[0].starts_with('{')) _is_verbatim = true;
    for (const std::string& line : lines) write_line(line);
  }

  void write_line(const std::string& line) {
    if (_is_verbatim) {
      _out << line << '\n';
    } else if (is_table()) {
      write_row(record_of(line));
    } else {
      if (_format == ".json") _out << (_records == 0 ? '[' : ',');
      // Parsing takes time by the square of an object's keys.
      _out << (line.starts_with('{') && Json::accept(line) ? line + '\n' : to_text(record_of(line)));
    }
    ++_records;
  }

  void write_row(const Json& record) {
    if (_records == 0) {
      for (const auto& [key, value] : record.items()) _columns.push_back(key);
      write_cells(_columns);
    }
    std::vector<std::string> cells(_columns.size());
    for (const auto& [key, value] : record.items()) {
      const auto column = std::ranges::find(_columns, key);
      if (column == _columns.end()) {
        throw InputError(cat("result ", _records + 1, " has the field ", quote(key),
                             ", which the table's first row lacks. Write .jsonl in place of ", _format, '.'));
      }
      if (value.is_null()) continue;
      cells[column - _columns.begin()] = value.is_string() ? value.get<std::string>() : value.dump();
    }
    write_cells(cells);
  }

  void write_cells(std::vector<std::string> cells) {
    const char separator = _format == ".tsv" ? '\t' : ',';
    for (std::string& cell : cells) cell = spreadsheet_cell(cell, separator);
    // Readers pass over an empty line.
    const std::string row = join(cells, std::string(1, separator));
    _out << (row.empty() ? "\"\"" : row) << '\n';
  }

  void close() {
    pass_on();
    if (!_pending.empty()) write_line(_pending);
    if (_format == ".json") _out << (_records == 0 ? "[]\n" : "]\n");
  }

  std::ostream& _out;
  std::string _format;
  std::ostringstream _written;
  std::unique_ptr<ResultWriter> _writer;
  std::string _pending;
  std::vector<std::string> _columns;
  std::int64_t _records = 0;
  bool _is_verbatim = false;
};

}  // namespace

std::unique_ptr<ResultWriter> reformat_lines(const FamilySpec& family, Predictor& predictor,
                                             const Destination& destination) {
  const std::string& format = destination.extension;
  const bool asks_for_json = format == ".json" || !family.formats.empty();
  return std::make_unique<Reformatter>(predictor, destination, format, asks_for_json ? ".jsonl" : format);
}

}  // namespace zoo
