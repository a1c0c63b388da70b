#include "plugins/tabular/output/writer.h"

#include <algorithm>
#include <cmath>

namespace zoo::tabular {
namespace {

std::string suffix_of(const Schema& schema, const Target& target) {
  return schema.targets.size() > 1 ? '_' + target.name : "";
}

std::vector<Field> prediction_fields(const Setup& setup) {
  const Schema& schema = setup.schema;
  std::vector<Field> fields = id_fields(setup);
  for (const Target& target : schema.targets) {
    // Enough digits for a float's precision of the target's spread, however far it lies from zero.
    const int digits =
        std::min(7 + static_cast<int>(std::log10(1 + (std::abs(target.centre) / target.scale))), 17);
    fields.push_back({prediction_column(schema, target), target.has_classes(), digits});
    fields.back().values = target.classes;
    for (const std::string& label : target.classes) {
      fields.push_back({.name = probability_column(schema, target, label),
                        .json_object = "probabilities" + suffix_of(schema, target),
                        .json_key = label});
    }
  }
  for (std::int64_t i = 0; i < setup.representation_width; ++i) fields.push_back({cat("representation_", i)});
  return fields;
}

class TableWriter : public ResultWriter {
 public:
  TableWriter(const Setup& setup, const Destination& destination)
      : _setup(setup), _sink(make_sink(destination, prediction_fields(setup))) {}

  void write(const std::any& result) override {
    if (!result.has_value()) return;
    const auto& estimates = std::any_cast<const Estimates&>(result);
    if (!std::ranges::all_of(estimates.values, [](double value) { return std::isfinite(value); })) {
      throw std::runtime_error("the model gave a prediction that is not a number; its training had failed.");
    }
    _notes[estimates.file].merge(estimates.notes);
    auto id = estimates.ids.begin();
    auto value = estimates.values.begin();
    for (const std::size_t column : estimates.text_ids) _sink->keep_as_text(column);
    for (std::size_t row = 0; row < estimates.rows; ++row) {
      for (std::size_t i = 0; i < _setup.ids.size(); ++i) _sink->add(*id++);
      for (const Target& target : _setup.schema.targets) {
        const auto end = value + target.width();
        if (target.has_classes()) _sink->add(target.classes[std::max_element(value, end) - value]);
        while (value != end) _sink->add(*value++);
      }
      for (std::int64_t i = 0; i < _setup.representation_width; ++i) _sink->add(*value++);
      _sink->end_row();
    }
    _sink->flush();
  }

  void finish() override {
    _sink->finish();
    for (const auto& [file, notes] : _notes) notes.report(file);
  }

 private:
  const Setup& _setup;
  std::unique_ptr<RowSink> _sink;
  std::map<std::string, Notes> _notes;
};

}  // namespace

std::string prediction_column(const Schema& schema, const Target& target) {
  return "prediction" + suffix_of(schema, target);
}

std::string probability_column(const Schema& schema, const Target& target, const std::string& label) {
  return cat("probability", suffix_of(schema, target), '_', label);
}

std::vector<Field> id_fields(const Setup& setup) {
  std::vector<Field> fields;
  fields.reserve(setup.ids.size());
  for (const std::string& name : setup.ids) fields.push_back({name, /*is_text=*/true});
  return fields;
}

std::unique_ptr<ResultWriter> make_writer(const Setup& setup, const Destination& destination) {
  return std::make_unique<TableWriter>(setup, destination);
}

}  // namespace zoo::tabular
