#include "plugins/tabular/given_predictions.h"

#include <ATen/ATen.h>

#include <set>

#include "plugins/tabular/dataset.h"
#include "plugins/tabular/decisions/out_of_fold.h"
#include "plugins/tabular/output/writer.h"
#include "plugins/tabular/outputs.h"
#include "zoo/memory.h"
#include "zoo/spool.h"

namespace zoo::tabular {
namespace {

/// Calls `visit(record, cells)` for each row.
template <typename Visit>
void for_each_record(const ParsedTable& table, const Visit& visit) {
  Cells cells;
  table.scan([&](std::span<const Record> block) {
    for (const Record& record : block) {
      table.format().parse(record, cells, {}, {});
      visit(record, cells);
    }
  });
}

/// Gives the target the classes that the file tells apart, which need not be those of the labels.
void adopt_classes(Target& target, const Schema& schema, const ParsedTable& table, const Layout& file) {
  const std::string prefix = probability_column(schema, target, "");
  std::vector<std::string> classes;
  for (const std::string& name : file.format.columns) {
    if (name.starts_with(prefix)) classes.push_back(name.substr(prefix.size()));
  }
  const CategoryIndex known(target.classes);
  if (const auto column = file.find(prediction_column(schema, target)); column && classes.size() < 2) {
    std::set<std::string> others;
    bool are_labels = false;
    for_each_record(table, [&](const Record&, const Cells& cells) {
      const std::string_view label = from_spreadsheet(cells.text[*column]);
      const bool is_known = known.find_label(label, file.format).has_value();
      are_labels = are_labels || is_known;
      const NumericCell number = file.format.number(label);
      const bool may_be_label =
          number.kind == NumericCell::Kind::Text ||
          (number.is_usable() &&
           (number.value > 1 || (target.width() > 2 && number.value == std::floor(number.value))));
      if (!is_known && may_be_label && others.size() < 1000) others.emplace(label);
    });
    if (are_labels && classes.empty()) {
      target.classes.insert(target.classes.end(), others.begin(), others.end());
    }
  }
  if (classes.size() < 2) return;
  const auto is_known = [&](const std::string& label) {
    return known.find_label(label, file.format).has_value();
  };
  if (std::ranges::none_of(classes, is_known)) {
    throw InputError(cat(file.format.name, " has probabilities of ", join(classes, ", ", 5),
                         ", but the labels are ", join(target.classes, ", ", 5),
                         ". Give both the same names."));
  }
  const std::string positive = target.width() == 2 ? target.classes[target.positive] : classes[1];
  target.classes = classes;
  target.positive = CategoryIndex(classes).find_label(positive, file.format).value_or(1);
}

/// Reads one target's estimates from the cells of a row, and any decision or bounds beside them.
class TargetColumns {
 public:
  TargetColumns(const ParsedTable& table, const Layout& file, const Setup& setup, const Target& target)
      : _table(file.format), _target(target), _classes(target.classes) {
    for (const std::string& label : target.classes) {
      if (const auto column = find_probability(file, setup, label)) columns.push_back(*column);
    }
    if (target.width() == 2 && columns.size() == 1) {
      _is_of_first_class = find_probability(file, setup, target.classes[0]).has_value();
    } else if (!target.has_classes() || std::ssize(columns) != target.width()) {
      columns = {find_lone_column(file, setup)};
      _has_labels = target.has_classes() && (target.width() > 2 || holds_only_labels(table, columns[0]));
      _is_of_first_class = setup.names_positive && target.has_positive_first();
    }
    inform("Scoring ", count_of(std::ssize(columns), "column"), " of ", _table.name, ", from ",
           quote(_table.columns[columns[0]]), meaning());
    find_extras(table, file, setup.schema);
  }

  /// Appends the place of the predicted label, if that has a column of its own, or the bounds.
  void read_extras(const Record& record, const Cells& cells, std::vector<double>& values) const {
    for (const std::size_t column : extras) {
      const std::string_view text = from_spreadsheet(cells.text[column]);
      const std::optional<std::size_t> label = _classes.find_label(text, _table);
      const NumericCell bound = _table.number(text);
      if (_target.has_classes() ? !label : !bound.is_usable()) {
        throw InputError(cat(_table.locate(record, column), ": expected ",
                             _target.has_classes() ? "one of the target's labels" : "a number", "; found ",
                             quote(text), '.'));
      }
      values.push_back(label ? static_cast<double>(*label) : bound.value);
    }
  }

  void read(const Record& record, const Cells& cells, std::vector<double>& values) const {
    for (const std::size_t column : columns) {
      const auto refusal = [&](const char* expected) {
        return InputError(cat(_table.locate(record, column), ": expected ", expected, "; found ",
                              quote(cells.text[column]), '.'));
      };
      if (_has_labels) {
        const std::optional<std::size_t> label =
            _classes.find_label(from_spreadsheet(cells.text[column]), _table);
        if (!label) throw refusal("one of the target's labels");
        values.resize(values.size() + _target.width());
        values[values.size() - _target.width() + *label] = 1;
        continue;
      }
      const NumericCell cell = _table.number(cells.text[column]);
      if (!cell.is_usable()) {
        throw refusal(_target.has_classes() ? "all labels or all probabilities" : "a number");
      }
      if (_target.has_classes() && (cell.value < 0 || cell.value > 1)) throw refusal("a probability");
      const double second = _is_of_first_class ? 1 - cell.value : cell.value;
      if (std::ssize(columns) < _target.width()) values.push_back(1 - second);
      values.push_back(second);
    }
  }

  std::vector<std::size_t> columns;
  std::vector<std::size_t> extras;

 private:
  void find_extras(const ParsedTable& table, const Layout& file, const Schema& schema) {
    if (!_target.has_classes()) {
      const auto [lower, upper] = bound_columns(schema, _target);
      const std::optional<std::size_t> first = file.find(lower);
      const std::optional<std::size_t> second = file.find(upper);
      if (first && second) extras = {*first, *second};
      return;
    }
    const std::optional<std::size_t> decided = file.find(prediction_column(schema, _target));
    if (!decided || decided == columns[0]) return;
    if (holds_only_labels(table, *decided, /*may_be_empty=*/true)) {
      extras = {*decided};
    } else {
      warn(_table.name, ": the column ", quote(_table.columns[*decided]),
           " does not hold the target's labels, so the likeliest class is scored.");
    }
  }

  std::string meaning() const {
    if (_has_labels) return ", as labels that auc and logloss take as certain";
    if (_target.width() != 2 || columns.size() != 1) return "";
    return ", as the probability of " + quote(_target.classes[_is_of_first_class ? 0 : 1]);
  }

  /// A label such as * is no pattern.
  std::optional<std::size_t> find_probability(const Layout& file, const Setup& setup,
                                              const std::string& label) const {
    const std::string name = probability_column(setup.schema, _target, label);
    return label.find_first_of("*?[") == std::string::npos || std::ranges::count(_table.columns, name) > 0
               ? file.find(name)
               : std::nullopt;
  }

  std::size_t find_lone_column(const Layout& file, const Setup& setup) const {
    const std::string usual = prediction_column(setup.schema, _target);
    if (const std::optional<std::size_t> column = file.find(usual)) return *column;
    std::vector<std::size_t> others;
    for (std::size_t i = 0; i < _table.columns.size(); ++i) {
      const std::string& name = _table.columns[i];
      if (!name.empty() && name != setup.group && std::ranges::count(setup.ids, name) == 0 &&
          fold(name) != "id") {
        others.push_back(i);
      }
    }
    if (others.size() != 1 || setup.schema.targets.size() != 1) {
      throw InputError(cat(_table.name, ": ", no_such_column(_table.columns, usual)));
    }
    if (_table.number(_table.columns[others[0]]).is_usable()) {
      throw InputError(cat(_table.name, " has no header. Add the line 'prediction' above it."));
    }
    return others[0];
  }

  bool holds_only_labels(const ParsedTable& table, std::size_t column, bool may_be_empty = false) const {
    bool holds = true;
    for_each_record(table, [&](const Record&, const Cells& cells) {
      const std::string_view text = from_spreadsheet(cells.text[column]);
      holds = holds && ((may_be_empty && text.empty()) || _classes.find_label(text, _table).has_value());
    });
    return holds;
  }

  const TableFormat& _table;
  const Target& _target;
  CategoryIndex _classes;
  bool _has_labels = false;
  bool _is_of_first_class = false;
};

/// In JSON a target's probabilities are an object, whose members are read as probabilities.yes.
std::string flat_name(const Schema& schema, std::string name) {
  for (const Target& target : schema.targets) {
    const std::string object = cat("probabilities", schema.targets.size() > 1 ? '_' + target.name : "", '.');
    if (name.starts_with(object)) return probability_column(schema, target, name.substr(object.size()));
  }
  return name;
}

/// The ids in both files show that their rows are in one order. A column called "id" is one unasked.
Setup fitted_to(Setup setup, const ParsedTable& table, const Layout& file) {
  for (Target& target : setup.schema.targets) {
    if (target.has_classes()) adopt_classes(target, setup.schema, table, file);
  }
  if (!setup.ids.empty() || !file.find("id")) return setup;
  setup.ids = {"id"};
  setup.table.as_written.emplace_back("id");
  return setup;
}

class GivenPredictions : public Dataset {
 public:
  GivenPredictions(const Inputs& inputs, const ParsedTable& table, const Layout& layout, const Setup& setup)
      : _setup(fitted_to(setup, table, layout)), _labelled(inputs, _setup, Purpose::Evaluation) {
    std::vector<TargetColumns> targets;
    targets.reserve(_setup.schema.targets.size());
    for (const Target& target : _setup.schema.targets) {
      _extras.push_back(std::ssize(targets.emplace_back(table, layout, _setup, target).extras));
      _estimate_width += target.width();
      _width += target.width() + _extras.back();
    }
    const std::size_t rows = table.size();
    if (rows != _labelled.row_count()) {
      throw InputError(cat(layout.format.name, " has ",
                           count_of(static_cast<std::int64_t>(rows), "prediction"), " for ",
                           count_of(static_cast<std::int64_t>(_labelled.row_count()), "row"),
                           ". It needs a header, and then one for each."));
    }
    std::size_t row = 0;
    std::vector<double> values;
    std::vector<bool> is_predicted(rows, true);
    const std::optional<std::size_t> fold = layout.find(fold_column(_setup));
    for_each_record(table, [&](const Record& record, const Cells& cells) {
      check_ids(layout, record, cells, row++);
      if (fold && cells.text[*fold] == "0" && cells.text[targets[0].columns[0]].empty()) {
        is_predicted[row - 1] = false;
        values.resize(values.size() + _width);
      } else {
        for (const TargetColumns& target : targets) target.read(record, cells, values);
        for (const TargetColumns& target : targets) target.read_extras(record, cells, values);
      }
      if (values.size() < 65'536 && row < rows) return;
      _estimates.append(std::span(values));
      values.clear();
    });

    keep_examples(layout.format.name, is_predicted);
  }

  bool has_bounds() const { return !_setup.schema.has_classes() && std::ranges::count(_extras, 0) == 0; }

  std::size_t size() const override { return _examples.size(); }
  std::string locate(ExampleId example) const override { return _labelled.locate(_examples[example]); }

  Batch batch(std::span<const ExampleId> examples,
              const std::optional<Augmentation>& augmentation) const override {
    const at::Tensor cells = at::empty({std::ssize(examples), _width}, at::kDouble);
    std::vector<ExampleId> labelled;
    for (double* row = cells.data_ptr<double>(); const ExampleId example : examples) {
      _estimates.read(_labelled.row_of(labelled.emplace_back(_examples[example])) * _width,
                      std::span(std::exchange(row, row + _width), _width));
    }
    NamedTensors outputs =
        plain_outputs(_setup, _labelled.batch(labelled, augmentation), cells.narrow(1, 0, _estimate_width));
    for (std::int64_t index = 0, first = _estimate_width; const Target& target : _setup.schema.targets) {
      const std::int64_t count = _extras[index++];
      add_extras(target, cells.narrow(1, std::exchange(first, first + count), count), outputs);
    }
    return {outputs};
  }

 private:
  void keep_examples(const std::string& file, const std::vector<bool>& is_predicted) {
    require_memory(_labelled.size() * sizeof(ExampleId));
    _examples.reserve(_labelled.size());
    Tally unpredicted;
    for (ExampleId example = 0; example < _labelled.size(); ++example) {
      if (is_predicted[_labelled.row_of(example)]) {
        _examples.push_back(example);
      } else {
        unpredicted.add([&] { return "at " + _labelled.locate(example); });
      }
    }
    unpredicted.report(file, "not scored, since no fold held them out", "row");
    const Account account(file, "rows");
    account.use(static_cast<double>(_examples.size()));
    if (unpredicted.count() > 0) account.leave_out("in no fold", static_cast<double>(unpredicted.count()));
    if (const std::size_t others = is_predicted.size() - _labelled.size(); others > 0) {
      account.leave_out("input row left out", static_cast<double>(others));
    }
  }

  /// A threshold that the user gives overrules the file's labels. One that is stored with the model does not.
  void add_extras(const Target& target, const at::Tensor& extras, NamedTensors& outputs) const {
    const auto name = [&](const char* output) { return output_name(output, _setup.schema, target); };
    const DecisionRequest& request = _setup.decisions.request();
    if (request.threshold && request.of_threshold.origin.is_users() && target.width() == 2) {
      outputs[name("decision")] = decision_at(*request.threshold, outputs.at(name("probabilities")));
    } else if (extras.size(1) == 1) {
      const at::Tensor chosen = extras == at::arange(target.width(), at::kDouble);
      outputs[name("decision")] = target.has_positive_first() ? chosen.flip(1) : chosen;
    } else if (extras.size(1) == 2) {
      outputs[name("lower")] = extras.select(1, 0);
      outputs[name("upper")] = extras.select(1, 1);
    }
  }

  void check_ids(const Layout& layout, const Record& record, const Cells& cells, std::size_t row) const {
    for (const std::string& id : _setup.ids) {
      const std::optional<std::size_t> column = layout.find(id);
      const std::optional<std::string> expected = column ? _labelled.cell(row, id) : std::nullopt;
      if (!expected && row == 0) {
        warn("the order of the rows is not checked, since only one file, or none, has the column ", quote(id),
             '.');
      }
      if (!column || !expected || *expected == cells.text[*column]) continue;
      const std::string_view found = from_spreadsheet(cells.text[*column]);
      if (spelling_key(found, layout.format) == spelling_key(*expected, layout.format)) continue;
      throw InputError(cat(layout.format.locate(record, *column), ": ", quote(cells.text[*column]),
                           " stands where the input has ", quote(*expected), ". Put both in one order."));
    }
  }

  Setup _setup;
  TableDataset _labelled;
  std::vector<ExampleId> _examples;  // Those of `_labelled` that have a prediction.
  std::int64_t _estimate_width = 0;
  std::vector<std::int64_t> _extras;  // How many each target has.
  std::int64_t _width = 0;
  Spool _estimates;  // [rows, width]: all the estimates, and then the extras.
};

}  // namespace

GivenTable load_given_predictions(const Inputs& inputs, const InputFile& file, const Setup& setup) {
  const auto unmark = [&](TableFormat& format) {
    for (std::string& name : format.columns) {
      name = flat_name(setup.schema, std::string(from_spreadsheet(name)));
    }
  };
  const ParsedTable table(file, {.cache_dir = setup.table.cache_dir, .as_written = {"*"}, .rename = unmark});
  auto given = std::make_unique<GivenPredictions>(
      inputs, table, Layout(table.format(), setup.needs_ids ? setup.ids : std::vector<std::string>()), setup);
  const bool has_bounds = given->has_bounds();
  return {std::move(given), has_bounds};
}

}  // namespace zoo::tabular
