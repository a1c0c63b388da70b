#include "plugins/tabular/writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

namespace zoo::tabular {
namespace {

/// The fixed text of a line, worked out once.
struct LineFormat {
  std::string header;
  std::string start;
  std::vector<std::string> labels;
  std::vector<std::string> before_probability;
  std::string end = "\n";
};

LineFormat delimited_format(const Schema& schema, char separator) {
  LineFormat format{.header = "prediction"};
  for (const std::string& label : schema.target.categories) {
    if (label.starts_with('=') || label.starts_with('@')) {
      warn("the label ", quote(label),
           " is written as it is, and a spreadsheet may take it for a formula. Import the file as text.");
    }
    format.header += separator + csv_cell("probability_" + label, separator);
    format.labels.push_back(csv_cell(label, separator));
    format.before_probability.emplace_back(1, separator);
  }
  format.header += '\n';
  return format;
}

LineFormat json_format(const Schema& schema) {
  LineFormat format{.start = R"({"prediction":)", .end = schema.is_regression() ? "}\n" : "}}\n"};
  for (const std::string& label : schema.target.categories) {
    format.labels.push_back(nlohmann::json(label).dump());
    format.before_probability.push_back(
        cat(format.labels.size() == 1 ? R"(,"probabilities":{)" : ",", format.labels.back(), ':'));
  }
  return format;
}

class TableWriter : public ResultWriter {
 public:
  TableWriter(const Schema& schema, LineFormat format, std::ostream& out)
      : _format(std::move(format)), _out(out), _text(_format.header) {
    // Enough digits for a float's precision of the target's spread, however far it lies from zero.
    const double offset = std::abs(schema.target.centre) / schema.target.scale;
    _digits = std::min(7 + static_cast<int>(std::log10(1 + offset)), 17);
  }

  void write(const std::any& result) override {
    if (!result.has_value()) return;
    const auto& estimates = std::any_cast<const Estimates&>(result);
    _notes[estimates.file].merge(estimates.notes);
    const std::size_t classes = _format.labels.size();
    for (std::span<const double> rest = estimates.values; !rest.empty();
         rest = rest.subspan(std::max<std::size_t>(classes, 1))) {
      _text += _format.start;
      if (classes == 0) {
        append(rest[0], std::chars_format::general, _digits);
      } else {
        append_class(rest.first(classes));
      }
      _text += _format.end;
    }
    _out << _text;
    _text.clear();
  }

  void finish() override {
    _out << _text;  // The header, if there were no rows.
    for (const auto& [file, notes] : _notes) notes.report(file);
  }

 private:
  void append_class(std::span<const double> probabilities) {
    _text += _format.labels[std::ranges::max_element(probabilities) - probabilities.begin()];
    for (std::size_t i = 0; i < probabilities.size(); ++i) {
      _text += _format.before_probability[i];
      append(static_cast<float>(probabilities[i]));
    }
  }

  template <typename Number, typename... Format>
  void append(Number value, Format... format) {
    if (!std::isfinite(value)) {
      throw std::runtime_error("the model gave a prediction that is not a number; its training had failed.");
    }
    std::array<char, 32> digits{};
    _text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value, format...).ptr);
  }

  LineFormat _format;
  std::ostream& _out;
  std::string _text;
  int _digits;
  std::map<std::string, Notes> _notes;
};

}  // namespace

std::unique_ptr<ResultWriter> make_writer(const Schema& schema, std::ostream& out,
                                          const std::string& extension) {
  const std::string kind = fold(extension);
  if (kind == ".parquet" || kind == ".json" || kind == ".xlsx") {
    throw InputError(cat("-o: cannot write ", kind, ". Use .csv, .tsv or .jsonl."));
  }
  return std::make_unique<TableWriter>(
      schema, kind == ".jsonl" ? json_format(schema) : delimited_format(schema, kind == ".tsv" ? '\t' : ','),
      out);
}

}  // namespace zoo::tabular
