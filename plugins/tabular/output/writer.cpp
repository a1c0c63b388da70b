#include "plugins/tabular/output/writer.h"

#include <algorithm>
#include <cmath>

namespace zoo::tabular {
namespace {

std::string suffix_of(const Schema& schema, const Target& target) {
  return schema.targets.size() > 1 ? '_' + target.name : "";
}

std::size_t chosen_class(const Target& target, std::span<const double> probabilities,
                         std::optional<double> threshold) {
  if (!threshold) return std::ranges::max_element(probabilities) - probabilities.begin();
  return probabilities[target.positive] >= *threshold ? target.positive : 1 - target.positive;
}

class TableRecorder : public ResultWriter {
 public:
  TableRecorder(const Setup& setup, records::Sink& sink) : _setup(setup), _sink(sink) {}

  void write(const std::any& result) override {
    if (!result.has_value()) return;
    const auto& estimates = std::any_cast<const Estimates&>(result);
    if (!std::ranges::all_of(estimates.values, [](double value) { return std::isfinite(value); })) {
      throw std::runtime_error("the model gave a prediction that is not a number; its training had failed.");
    }
    _notes[estimates.file].merge(estimates.notes);
    for (std::size_t row = 0; row < estimates.rows; ++row) {
      add_ids(estimates, row, _setup.ids.size(), _sink);
      add_answers(_setup, estimates, row, _sink);
      _sink.end_row();
    }
  }

  void finish() override {
    for (const auto& [file, notes] : _notes) notes.report(file);
  }

 private:
  const Setup& _setup;
  records::Sink& _sink;
  std::map<std::string, Notes> _notes;
};

}  // namespace

std::string prediction_column(const Schema& schema, const Target& target) {
  return "prediction" + suffix_of(schema, target);
}

std::string probability_column(const Schema& schema, const Target& target, const std::string& label) {
  return cat("probability", suffix_of(schema, target), '_', label);
}

std::array<std::string, 2> bound_columns(const Schema& schema, const Target& target) {
  return {"lower" + suffix_of(schema, target), "upper" + suffix_of(schema, target)};
}

records::Schema id_fields(const Setup& setup) {
  records::Schema fields;
  for (const std::string& name : setup.ids) fields.push_back({.name = name, .may_be_typed = true});
  return fields;
}

void add_ids(const Estimates& estimates, std::size_t row, std::size_t id_count, records::Sink& sink) {
  for (const std::size_t column : estimates.text_ids) sink.column(column).stays_text = true;
  for (std::size_t i = 0; i < id_count; ++i) sink.column(i).add_text(estimates.ids[(row * id_count) + i]);
}

records::Schema prediction_fields(const Setup& setup) {
  using records::Field;
  using records::Type;
  const auto as_float = [](std::string name) {
    return Field{.name = std::move(name), .type = Type::Real, .digits = Field::as_float};
  };
  const Schema& schema = setup.schema;
  records::Schema fields = id_fields(setup);
  for (const Target& target : schema.targets) {
    const std::string name = prediction_column(schema, target);
    if (!target.has_classes()) {
      // Enough digits for a float's precision of the target's spread, however far it lies from zero.
      const int digits =
          std::min(7 + static_cast<int>(std::log10(1 + (std::abs(target.centre) / target.scale))), 17);
      fields.push_back({.name = name, .type = Type::Real, .digits = digits});
      if (!setup.decisions.has_bounds()) continue;
      for (const std::string& bound : bound_columns(schema, target)) {
        fields.push_back({.name = bound, .type = Type::Real, .digits = digits});
      }
      continue;
    }
    fields.push_back({.name = name, .may_be_typed = !target.is_text, .values = target.classes});
    fields.push_back({.name = "probabilities" + suffix_of(schema, target),
                      .type = Type::Struct,
                      .flat_prefix = probability_column(schema, target, "")});
    std::ranges::transform(target.classes, std::back_inserter(fields.back().children), as_float);
  }
  for (std::int64_t i = 0; i < setup.representation_width; ++i) {
    fields.push_back(as_float(cat("representation_", i)));
  }
  return fields;
}

void add_answers(const Setup& setup, const Estimates& estimates, std::size_t row, records::Sink& sink) {
  const std::vector<Target>& targets = setup.schema.targets;
  const double* value = &estimates.values[row * (estimates.values.size() / estimates.rows)];
  std::size_t column = setup.ids.size();
  for (std::size_t index = 0; index < targets.size(); ++index) {
    const Target& target = targets[index];
    if (!target.has_classes()) {
      sink.column(column++).add_real(*value++);
      for (std::size_t end = 0; end < 2 && setup.decisions.has_bounds(); ++end) {
        sink.column(column++).add_real(estimates.bounds[(2 * ((row * targets.size()) + index)) + end]);
      }
      continue;
    }
    sink.column(column++).add_text(target.classes[chosen_class(target, {value, target.classes.size()},
                                                               setup.decisions.threshold(index))]);
    records::Column& probabilities = sink.column(column++);
    for (records::Column& of_class : probabilities.children) of_class.add_real(*value++);
    probabilities.end_cell();
  }
  for (std::int64_t i = 0; i < setup.representation_width; ++i) sink.column(column++).add_real(*value++);
}

std::unique_ptr<ResultWriter> make_recorder(const Setup& setup, records::Sink& sink) {
  return std::make_unique<TableRecorder>(setup, sink);
}

}  // namespace zoo::tabular
