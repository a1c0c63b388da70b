#include "plugins/tabular/setup.h"

#include <algorithm>
#include <array>
#include <set>

#include "plugins/tabular/cells/spelling.h"

namespace zoo::tabular {
namespace {

bool has_validation_table(const Settings& settings) {
  const std::string key = cat("data.valid.", table_input);
  return settings.declares(key) && settings.has(key);
}

bool names_workbook(const Settings& settings) {
  const auto is_workbook = [](const std::string& path) {
    return kind_of_table({path, path}) == TableKind::Workbook;
  };
  return std::ranges::any_of(std::array{"data.train.", "data.valid.", "input."}, [&](const char* prefix) {
    const std::string key = cat(prefix, table_input);
    return settings.declares(key) && std::ranges::any_of(settings.list(key), is_workbook);
  });
}

/// Of the columns that no setting names, the first are the model's, and any others its targets.
void name_by_position(TableFormat& table, const Schema& schema, const std::vector<std::string>& named) {
  std::vector<std::string> names = schema.column_names();
  const std::set<std::string> present(table.columns.begin(), table.columns.end());
  if (std::ranges::all_of(names, [&](const std::string& name) { return present.contains(name); })) return;
  std::set<std::size_t> free;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (!table.columns[column].empty()) free.insert(column);
  }
  for (const std::string& pattern : named) {
    for (const std::size_t column : match_columns(table.columns, pattern)) free.erase(column);
  }
  if (free.size() > names.size()) std::ranges::copy(schema.target_names(), std::back_inserter(names));
  if (free.size() != names.size()) {
    throw InputError(cat(
        table.name, " has ", count_of(std::ssize(free), "column"),
        ", but this model knows its own only by position: ", count_of(std::ssize(schema.columns), "feature"),
        ", which ", count_of(std::ssize(schema.targets), "target"),
        " may follow. Name any others with --data.id."));
  }
  const std::string& first = table.columns[*free.begin()];
  if (first != "0" && std::ranges::all_of(free, [&](std::size_t column) {
        return table.number(table.columns[column]).is_usable();
      })) {
    throw InputError(table.name + " has no header. Add a line with any names above its first row.");
  }
  if (fold(first) == "id" || fold(first).ends_with("_id")) {
    throw InputError(cat(table.name, ": this model knows its columns only by position, and would take ",
                         quote(first), " for its first feature. Name it with --data.id, or rename it."));
  }
  const std::string& last = table.columns[*std::next(free.begin(), std::ssize(schema.columns) - 1)];
  inform(table.name, ": taking the columns from ", quote(first), " to ", quote(last),
         " as the model's features, by position");
  for (auto name = names.begin(); const std::size_t column : free) table.columns[column] = *name++;
}

void check_neutral(const Settings& settings, const Setup& setup) {
  const char* key = "data.neutral";
  if (setup.neutral.empty()) return;
  std::vector<std::string> numeric;
  for (const Column& column : setup.schema.columns) {
    if (column.is_numeric()) numeric.push_back(column.name);
  }
  for (const std::string& pattern : setup.neutral) {
    if (match_columns(numeric, pattern).empty()) {
      throw InputError(
          cat(settings.locate(key), ": among the numeric ones in use, ", no_such_column(numeric, pattern)));
    }
  }
  if (!is_training(settings) && settings.entry(key).origin.is_users() && !setup.neutralised_share &&
      !settings.has("trainer.metrics")) {
    throw InputError(settings.locate(key) +
                     ": has no effect without --predict.neutralise, or in zoo eval --metrics fnc.");
  }
}

std::vector<double> weights_of_classes(const std::vector<std::string>& entries, const std::string& place,
                                       const Target& target, std::set<std::string>& used) {
  if (!target.has_classes()) throw InputError(place + ": has no effect in regression. See data.row_weight.");
  std::vector<double> weights(target.classes.size(), 1);
  const TableFormat plain{.decimal_mark = DecimalMark::Point};
  for (const std::string& entry : entries) {
    if (entry == "balanced") {
      for (std::size_t i = 0; i < weights.size(); ++i) weights[i] /= std::max(target.typical[i], 1e-9);
      used.insert(entry);
      continue;
    }
    const std::size_t equals = entry.rfind('=');
    const NumericCell weight =
        equals == std::string::npos ? NumericCell() : plain.number(entry.substr(equals + 1));
    if (!weight.is_usable() || weight.value < 0) {
      throw InputError(
          cat(place, ": expected balanced, or LABEL=WEIGHT with 0 or more; found ", quote(entry), '.'));
    }
    if (const auto label = CategoryIndex(target.classes).find_label(entry.substr(0, equals), plain)) {
      weights[*label] *= weight.value;
      used.insert(entry);
    }
  }
  return weights;
}

/// A starting model's choice may name none of this one's classes.
void choose_positive(const Settings& settings, const std::vector<std::string>& labels,
                     std::vector<Target>& targets) {
  const char* key = "data.positive";
  const TableFormat plain{.decimal_mark = DecimalMark::Point};
  for (const std::string& label : labels) {
    bool is_used = false;
    for (Target& target : targets) {
      const auto found =
          target.width() == 2 ? CategoryIndex(target.classes).find_label(label, plain) : std::nullopt;
      target.positive = found.value_or(target.positive);
      is_used = is_used || found.has_value();
    }
    if (!is_used && settings.entry(key).origin.is_users()) {
      throw InputError(
          cat(settings.locate(key), ": ", quote(label), " is not one of a target's two classes."));
    }
  }
}

}  // namespace

TableOptions table_options(const Context& context, const Schema* known) {
  const auto columns = read_settings<ColumnSettings>(context.settings);
  const auto table = read_settings<TableSettings>(context.settings);
  TableOptions options{table.hints, context.cache_dir};
  if (!columns.targets.empty()) options.hints.known_column = columns.targets[0];
  options.sheet = table.sheet;
  options.names_workbook = table.sheet && names_workbook(context.settings);
  options.date_order = table.date_order;
  options.missing = table.missing;
  options.leaves_out_totals = table.leaves_out_totals;
  std::vector<std::string>& named = options.as_written;
  for (const auto& names : {columns.targets, table.ids, as_list(table.group), as_list(columns.row_weight),
                            as_list(columns.time)}) {
    std::ranges::copy(names, std::back_inserter(named));
  }
  if (known != nullptr && known->is_imported) {
    options.rename = [schema = *known, named](TableFormat& format) {
      name_by_position(format, schema, named);
    };
  }
  if (known == nullptr) return options;
  for (const Column& column : known->columns) {
    if (column.is_as_written()) named.push_back(column.name);
  }
  return options;
}

Setup::Setup(const Context& context, Schema learnt)
    : TableSettings(read_settings<TableSettings>(context.settings)),
      schema(std::move(learnt)),
      table(table_options(context, &schema)),

      needs_ids(context.settings.entry("data.id").origin.is_users()),
      needs_group(context.settings.entry("data.group").origin.is_users() || neutralised_share),
      names_positive(!positive_labels.empty()),
      holds_out(!has_validation_table(context.settings)),
      is_strict(schema.is_strict || !is_training(context.settings)) {
  const Settings& settings = context.settings;
  const auto columns = read_settings<ColumnSettings>(settings);
  row_weight = columns.row_weight;
  time = columns.time;
  if (context.loss != nullptr && context.loss->name == "quantile") quantile = context.loss->parameter;
  if (schema.targets.empty()) representation_width = read_settings<ModelSettings>(settings).tabnet.n_d;
  if (neutralised_share && (schema.targets.empty() || schema.has_classes())) {
    throw InputError(settings.locate("predict.neutralise") + ": only a regression can be neutralised.");
  }
  check_neutral(settings, *this);
  choose_positive(settings, positive_labels, schema.targets);
  decisions = Decisions(DecisionRequest(settings), schema);
  if (columns.class_weights.empty()) return;
  const std::string place = settings.locate("data.class_weights");
  std::set<std::string> used;
  for (const Target& target : schema.targets) {
    class_weights.push_back(weights_of_classes(columns.class_weights, place, target, used));
  }
  for (const std::string& entry : columns.class_weights) {
    if (!used.contains(entry)) throw InputError(cat(place, ": ", quote(entry), " names no class."));
  }
}

Setup Setup::with_columns(std::vector<Column> columns) const {
  Setup joined = *this;
  for (const Column& column : columns) {
    if (column.is_as_written()) joined.table.as_written.push_back(column.name);
  }
  joined.schema.columns = std::move(columns);
  return joined;
}

Setup Setup::with_calibration(std::shared_ptr<const Calibration> calibration) const {
  Setup changed = *this;
  changed.schema.calibration = std::move(calibration);
  changed.decisions = Decisions(decisions.request(), changed.schema);
  return changed;
}

std::vector<std::size_t> Setup::exposed_columns() const {
  const std::vector<std::string> names = schema.column_names();
  std::set<std::string> wanted;
  if (neutral.empty()) wanted.insert(names.begin(), names.end());
  for (const std::string& pattern : neutral) {
    for (const std::size_t column : match_columns(names, pattern)) wanted.insert(names[column]);
  }
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (schema.columns[column].is_numeric() && wanted.erase(names[column]) > 0) {
      columns.push_back(column);
    }
  }
  return columns;
}

}  // namespace zoo::tabular
