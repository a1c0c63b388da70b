#include "plugins/tabular/setup.h"

#include <algorithm>
#include <set>

#include "plugins/tabular/cells/spelling.h"
#include "plugins/tabular/settings.h"

namespace zoo::tabular {
namespace {

std::optional<std::string> optional_text(const Settings& settings, const char* key) {
  return settings.has(key) ? std::optional(settings.text(key)) : std::nullopt;
}

bool has_validation_table(const Settings& settings) {
  const std::string key = cat("data.valid.", table_input);
  return settings.declares(key) && settings.has(key);
}

TableHints table_hints(const Settings& settings) {
  static const std::map<std::string, std::optional<char>> separators{
      {"auto", std::nullopt}, {"comma", ','}, {"tab", '\t'},
      {"semicolon", ';'},     {"pipe", '|'},  {"space", ' '}};
  static const std::map<std::string, std::optional<DecimalMark>> marks{
      {"auto", std::nullopt}, {"point", DecimalMark::Point}, {"comma", DecimalMark::Comma}};
  return {separators.at(settings.text("data.separator")), marks.at(settings.text("data.decimal")),
          settings.has("data.target") ? settings.list("data.target")[0] : ""};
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

void check_neutral(const Settings& settings, const Schema& schema) {
  const char* key = "data.neutral";
  if (!settings.has(key)) return;
  std::vector<std::string> numeric;
  for (const Column& column : schema.columns) {
    if (!column.is_categorical()) numeric.push_back(column.name);
  }
  for (const std::string& pattern : settings.list(key)) {
    if (match_columns(numeric, pattern).empty()) {
      throw InputError(
          cat(settings.locate(key), ": among the numeric ones in use, ", no_such_column(numeric, pattern)));
    }
  }
  if (!is_training(settings) && settings.entry(key).origin.is_users() &&
      !settings.has("predict.neutralise") && !settings.has("trainer.metrics")) {
    throw InputError(settings.locate(key) +
                     ": has no effect without --predict.neutralise, or in zoo eval --metrics fnc.");
  }
}

std::vector<double> weights_of_classes(const Settings& settings, const Target& target,
                                       std::set<std::string>& used) {
  const char* key = "data.class_weights";
  if (!target.has_classes()) {
    throw InputError(settings.locate(key) + ": has no effect in regression. See data.row_weight.");
  }
  std::vector<double> weights(target.classes.size(), 1);
  const TableFormat plain{.decimal_mark = DecimalMark::Point};
  for (const std::string& entry : settings.list(key)) {
    if (entry == "balanced") {
      for (std::size_t i = 0; i < weights.size(); ++i) weights[i] /= std::max(target.typical[i], 1e-9);
      used.insert(entry);
      continue;
    }
    const std::size_t equals = entry.rfind('=');
    const NumericCell weight =
        equals == std::string::npos ? NumericCell() : plain.number(entry.substr(equals + 1));
    if (!weight.is_usable() || weight.value < 0) {
      throw InputError(cat(settings.locate(key),
                           ": expected balanced, or LABEL=WEIGHT with 0 or more; found ", quote(entry), '.'));
    }
    if (const auto label = CategoryIndex(target.classes).find_label(entry.substr(0, equals), plain)) {
      weights[*label] *= weight.value;
      used.insert(entry);
    }
  }
  return weights;
}

/// A starting model's choice may name none of this one's classes.
void choose_positive(const Settings& settings, std::vector<Target>& targets) {
  const char* key = "data.positive";
  const TableFormat plain{.decimal_mark = DecimalMark::Point};
  for (const std::string& label : settings.list(key)) {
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
  TableOptions options{table_hints(context.settings), context.cache_dir};
  static const std::map<std::string, DateOrder> orders{{"auto", DateOrder::Unknown},
                                                       {"day_first", DateOrder::DayFirst},
                                                       {"month_first", DateOrder::MonthFirst},
                                                       {"year_first", DateOrder::YearFirst}};
  options.date_order = orders.at(context.settings.text("data.dates"));
  options.missing = context.settings.list("data.missing");
  std::vector<std::string>& named = options.as_written;
  for (const char* key : {"data.target", "data.id", "data.group", "data.row_weight"}) {
    std::ranges::copy(context.settings.list(key), std::back_inserter(named));
  }
  if (known != nullptr && known->is_imported) {
    options.rename = [schema = *known, named](TableFormat& table) { name_by_position(table, schema, named); };
  }
  if (known == nullptr) return options;
  for (const Column& column : known->columns) {
    if (column.is_as_written()) named.push_back(column.name);
  }
  return options;
}

Setup::Setup(const Context& context, Schema learnt)
    : schema(std::move(learnt)),
      table(table_options(context, &schema)),
      ids(context.settings.list("data.id")),
      needs_ids(context.settings.entry("data.id").origin.is_users()),
      needs_group(context.settings.entry("data.group").origin.is_users() ||
                  context.settings.has("predict.neutralise")),
      names_positive(context.settings.has("data.positive")),
      holds_out(!has_validation_table(context.settings)),
      is_strict(schema.is_strict || !is_training(context.settings)),
      group(optional_text(context.settings, "data.group")),
      row_weight(optional_text(context.settings, "data.row_weight")),
      neutral(context.settings.list("data.neutral")),
      neutralised_share(context.settings.optional_real("predict.neutralise")) {
  const Settings& settings = context.settings;
  if (schema.targets.empty()) representation_width = settings.integer("model.n_d");
  if (neutralised_share && (schema.targets.empty() || schema.has_classes())) {
    throw InputError(settings.locate("predict.neutralise") + ": only a regression can be neutralised.");
  }
  check_neutral(settings, schema);
  choose_positive(settings, schema.targets);
  if (!settings.has("data.class_weights")) return;
  std::set<std::string> used;
  for (const Target& target : schema.targets) {
    class_weights.push_back(weights_of_classes(settings, target, used));
  }
  for (const std::string& entry : settings.list("data.class_weights")) {
    if (!used.contains(entry)) {
      throw InputError(cat(settings.locate("data.class_weights"), ": ", quote(entry), " names no class."));
    }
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

std::vector<std::size_t> Setup::exposed_columns() const {
  const std::vector<std::string> names = schema.column_names();
  std::set<std::string> wanted;
  if (neutral.empty()) wanted.insert(names.begin(), names.end());
  for (const std::string& pattern : neutral) {
    for (const std::size_t column : match_columns(names, pattern)) wanted.insert(names[column]);
  }
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (!schema.columns[column].is_categorical() && wanted.erase(names[column]) > 0) {
      columns.push_back(column);
    }
  }
  return columns;
}

}  // namespace zoo::tabular
