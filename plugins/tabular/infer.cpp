#include "plugins/tabular/infer.h"

#include <algorithm>
#include <utility>

#include "plugins/tabular/cells/values.h"
#include "plugins/tabular/free_text.h"
#include "plugins/tabular/kinds.h"
#include "plugins/tabular/scaling.h"
#include "plugins/tabular/settings.h"
#include "plugins/tabular/settings_checks.h"
#include "plugins/tabular/setup.h"
#include "plugins/tabular/target.h"

namespace zoo::tabular {
namespace {

enum class Role : std::uint8_t { Undecided, Numeric, Categorical, Text, Ignored, Target };

struct Candidate {
  Column column;
  Role role = Role::Undecided;
  bool is_users_choice = false;
  std::string why_ignored;
  Profile profile;
  ValueCounts values;
  std::vector<Column> parts;    // Of a date.
  std::optional<Column> words;  // A category may be read as text too.
};

std::vector<Candidate> apply_settings(const Settings& settings, const TableFormat& table,
                                      Problems& problems) {
  std::vector<Candidate> candidates;
  candidates.reserve(table.columns.size());
  for (const std::string& name : table.columns) candidates.push_back({.column = {.name = name}});
  const auto assign = [&](const char* key, const std::vector<std::string>& patterns, Role role,
                          bool takes_patterns = true) {
    for (const std::string& pattern : patterns) {
      const std::vector<std::size_t> matches = match_columns(table.columns, pattern);
      if (matches.empty() || (!takes_patterns && fold(table.columns[matches[0]]) != fold(pattern))) {
        problems.add(
            cat(settings.locate(key), ": in ", table.name, ", ", no_such_column(table.columns, pattern)));
        continue;
      }
      for (const std::size_t index : matches) {
        Candidate& candidate = candidates[index];
        if (candidate.role == Role::Undecided) {
          candidate = {.column = candidate.column, .role = role, .is_users_choice = true, .why_ignored = key};
        } else if (candidate.role != role && matches.size() == 1) {
          problems.add(cat(settings.locate(key), ": ", quote(pattern),
                           " already has a role from another setting.",
                           candidate.role == Role::Target ? " The target's type is set by data.task." : ""));
        }
      }
    }
  };
  const auto columns = read_settings<ColumnSettings>(settings);
  const auto given = read_settings<TableSettings>(settings);
  const bool is_pretraining = read_settings<ModelSettings>(settings).pretraining_ratio.has_value();
  assign("data.target", columns.targets, is_pretraining ? Role::Ignored : Role::Target);
  assign("data.id", given.ids, Role::Ignored, /*takes_patterns=*/false);
  assign("data.group", as_list(given.group), Role::Ignored, /*takes_patterns=*/false);
  assign("data.row_weight", as_list(columns.row_weight), Role::Ignored, /*takes_patterns=*/false);
  // A starting model has chosen its columns. What it ignored may be gone, or be the target by now.
  if (!settings.has("trainer.init_from")) assign("data.ignore", columns.ignored, Role::Ignored);
  assign("data.categorical", columns.categorical, Role::Categorical);
  assign("data.numeric", columns.numeric, Role::Numeric);
  assign("data.text", columns.texts, Role::Text);
  if (columns.time && match_columns(table.columns, *columns.time).size() != 1) {
    problems.add(cat(settings.locate("data.time"), ": in ", table.name, ", ",
                     no_such_column(table.columns, *columns.time)));
  }
  return candidates;
}

void ignore(Candidate& candidate, std::string why) {
  candidate.role = Role::Ignored;
  candidate.why_ignored = std::move(why);
}

/// Leaves a column undecided if that takes a look at its texts.
void decide_by_profile(Candidate& candidate, bool is_only_column) {
  const Profile& profile = candidate.profile;
  if (profile.missing == profile.rows()) {
    ignore(candidate, "empty");
  } else if (profile.distinct.size() == 1 && profile.numbers == profile.rows()) {
    ignore(candidate, "constant");
  } else if (numbers_its_rows(candidate.column.name, profile, is_only_column)) {
    ignore(candidate, "an id or row counter");
  } else if (profile.texts + profile.codes == 0) {
    candidate.role = Role::Numeric;
  }
}

void decide_by_values(Candidate& candidate, const RowFormat& table) {
  const Kind kind = kind_of(candidate.column.name, candidate.profile, candidate.values.counts, table);
  if (candidate.role == Role::Undecided) candidate.role = kind.is_numeric ? Role::Numeric : Role::Categorical;
  candidate.column.unit = kind.unit;
  for (const DatePart part : kind.parts) {
    candidate.parts.push_back({.name = candidate.column.name, .part = part, .date_order = kind.date_order});
  }
}

/// Where many rows share a day, it is also a category, which can learn that day's weather or event.
void add_days(Candidate& candidate, const RowFormat& table) {
  if (candidate.parts[0].part != DatePart::Trend || candidate.values.has_overflowed) return;
  Column column{
      .name = candidate.column.name, .part = DatePart::Day, .date_order = candidate.parts[0].date_order};
  std::set<std::string> days;
  for (const auto& [cell, rows] : candidate.values.counts) days.insert(day_of(column, cell, table));
  days.erase("");
  if (days.size() < 2 || 8 * std::ssize(days) > candidate.profile.rows()) return;
  column.categories.assign(days.begin(), days.end());
  candidate.parts.push_back(std::move(column));
}

void fit_categories(Candidate& candidate) {
  const ValueCounts& values = candidate.values;
  std::int64_t rows = candidate.profile.rows();
  const auto distinct = std::ssize(values.counts);
  if (const auto blank = values.counts.find(""); blank != values.counts.end()) rows -= blank->second - 1;
  const bool is_nearly_unique =
      values.has_overflowed || (distinct > 10 && 2 * distinct > rows) || (distinct == rows && rows > 4);
  if (!candidate.is_users_choice && (distinct == 1 || is_nearly_unique)) {
    ignore(candidate, distinct == 1 ? "constant" : "an id or free text");
    return;
  }
  for (const auto& [value, count] : values.counts) candidate.column.categories.push_back(value);
}

std::string remark_on(const Candidate& candidate) {
  if (candidate.role == Role::Ignored) return candidate.why_ignored;
  std::string ngrams = candidate.words ? count_of(std::ssize(candidate.words->ngrams), "n-gram") : "";
  if (candidate.role == Role::Text) return ngrams;
  if (candidate.role == Role::Categorical) {
    return with_commas(std::ssize(candidate.column.categories)) + (ngrams.empty() ? "" : ", and " + ngrams);
  }
  const Column& column = candidate.column;
  const std::string& unit =
      column.unit.empty() && column.notation.symbol != "*" ? column.notation.symbol : column.unit;
  if (candidate.parts.empty()) return unit.empty() ? "" : "in " + unit;
  const DateOrder order = candidate.parts[0].date_order;
  return cat("date or time", order == DateOrder::DayFirst ? ", day first" : "",
             order == DateOrder::MonthFirst ? ", month first" : "");
}

void log_columns(const std::vector<Candidate>& candidates) {
  std::map<Role, std::vector<std::string>> names;
  for (const Candidate& candidate : candidates) {
    const std::string remark = remark_on(candidate);
    names[candidate.role].push_back(quote(candidate.column.name) +
                                    (remark.empty() ? "" : cat(" (", remark, ')')));
  }
  for (const auto& [role, title] : {std::pair{Role::Numeric, "Numeric"},
                                    {Role::Categorical, "Categorical"},
                                    {Role::Text, "Text"},
                                    {Role::Ignored, "Ignored"}}) {
    if (!names.contains(role)) continue;
    inform(title, " columns (", with_commas(std::ssize(names[role])),
           "): ", join(names[role], ", ", role == Role::Ignored ? 40 : 12));
  }
  inform("To override these, see data.task, data.numeric, data.categorical, data.text and data.ignore.");
}

/// The inherited target of that name. An imported model's have none of their own.
const Target* find_inherited(const Schema* inherited, const std::string& name, std::size_t place) {
  if (inherited == nullptr) return nullptr;
  if (inherited->is_imported && place < inherited->targets.size()) return &inherited->targets[place];
  const auto found = std::ranges::find_if(
      inherited->targets, [&](const Target& target) { return fold(target.name) == fold(name); });
  return found == inherited->targets.end() ? nullptr : &*found;
}

/// How many of an inherited target's classes the labels stand for.
std::size_t classes_among(const Target* inherited, const Counts& labels, const TableFormat& table) {
  if (inherited == nullptr) return 0;
  const CategoryIndex known(inherited->classes);
  std::set<std::size_t> found;
  for (const auto& [label, rows] : labels) {
    if (const std::optional<std::size_t> own = known.find_label(label, table)) found.insert(*own);
  }
  return found.size();
}

/// Decides what each column is and fills its statistics or categories, in as few passes as its cells allow.
class Study {
 public:
  Study(const Context& context, const Inputs& train, const RowFormat& table,
        std::vector<Candidate>& candidates, const Schema* inherited)
      : _context(context),
        _train(train),
        _table(table),
        _inherited(inherited),
        _options(table_options(context, inherited)) {
    for (Candidate& candidate : candidates) {
      if (candidate.role == Role::Ignored) continue;
      _used.push_back(&candidate);
      if (candidate.role == Role::Categorical || candidate.role == Role::Text) {
        _options.as_written.push_back(candidate.column.name);
      }
    }
  }

  /// Returns the targets.
  std::vector<Target> run() {
    profile(_used);
    if (!_used.empty() && _used[0]->profile.rows() == 0) {
      throw InputError(cat(_table.name, " has a header but no rows."));
    }
    // A line of units or a footnote has no label, and must not decide what a column is.
    for (const Candidate* target : with(Role::Target)) {
      const Profile& own = target->profile;
      if (own.missing > 0 && own.missing < own.rows()) _options.labels.push_back(target->column.name);
    }
    if (!_options.labels.empty()) profile(_used);
    refuse_second_header();
    const bool is_only_column = _used.size() == with(Role::Target).size() + 1;
    for (Candidate* candidate : with(Role::Undecided)) decide_by_profile(*candidate, is_only_column);
    count_texts();
    read_units_and_dates();
    const bool are_classes = has_classes();
    read_symbols(are_classes);
    for (Candidate* candidate : with(Role::Numeric)) {
      if (candidate->parts.empty()) fit_scale(candidate->column, candidate->profile, _bins);
    }
    Candidates texts = with(Role::Text);
    for (Candidate* candidate : with(Role::Categorical)) {
      if (!candidate->is_users_choice && looks_like_prose(candidate->values.counts)) {
        texts.push_back(candidate);
      }
      merge(*candidate);
      fit_categories(*candidate);
    }
    read_words(texts);
    return fit_targets(are_classes);
  }

 private:
  using Candidates = std::vector<Candidate*>;

  Candidates with(Role role) const {
    Candidates found = _used;
    std::erase_if(found, [&](const Candidate* candidate) { return candidate->role != role; });
    return found;
  }

  void profile(const Candidates& candidates) const {
    std::vector<Column> columns;
    columns.reserve(candidates.size());
    for (const Candidate* candidate : candidates) columns.push_back(candidate->column);
    std::vector<Profile> profiles = profile_columns(_train, _options, columns);
    for (std::size_t i = 0; i < profiles.size(); ++i) candidates[i]->profile = std::move(profiles[i]);
  }

  void refuse_second_header() const {
    Candidates captioned = _used;
    std::erase_if(captioned, [](const Candidate* candidate) {
      const Profile& own = candidate->profile;
      return !own.starts_with_text || own.texts > 2 || own.numbers < 10 ||
             candidate->role == Role::Categorical;
    });
    if (captioned.size() < 2 ||
        std::ranges::any_of(_used, [](const Candidate* one) { return one->profile.starts_with_number; })) {
      return;
    }
    throw InputError(cat(captioned[0]->profile.first_text,
                         " stands above numbers, in a row that has none and so looks like a second header. "
                         "Remove that row."));
  }

  /// Unless one target looks like a number.
  bool has_classes() const {
    std::size_t place = 0;
    return std::ranges::all_of(with(Role::Target), [&](const Candidate* target) {
      return is_classification(_context, target->profile,
                               find_inherited(_inherited, target->column.name, place++));
    });
  }

  void count_texts() {
    const bool counts_labels = has_classes();
    Candidates counted;
    std::vector<std::string> names;
    for (Candidate* candidate : _used) {
      const Role role = candidate->role;
      const bool has_texts = role != Role::Ignored && role != Role::Text &&
                             candidate->profile.texts + candidate->profile.symbols > 0;
      if (has_texts || role == Role::Undecided || role == Role::Categorical ||
          (role == Role::Target && counts_labels)) {
        counted.push_back(candidate);
        names.push_back(candidate->column.name);
      }
    }
    std::vector<ValueCounts> values =
        count_values(_train, _options, names, [&](std::size_t column, const Counts& first) {
          return counted[column]->role == Role::Undecided &&
                 is_free_text(counted[column]->profile, first, _table);
        });
    for (std::size_t i = 0; i < values.size(); ++i) counted[i]->values = std::move(values[i]);
  }

  void read_units_and_dates() {
    Candidates with_units;
    std::vector<Column> parts;
    for (Candidate* candidate : _used) {
      if (candidate->role == Role::Categorical || candidate->values.counts.empty()) continue;
      if (candidate->role != Role::Target) {
        decide_by_values(*candidate, _table);
      } else if (!asked_for_classification(_context).value_or(candidate->values.counts.size() <=
                                                              Profile::few)) {
        candidate->column.unit =
            kind_of(candidate->column.name, candidate->profile, candidate->values.counts, _table).unit;
      }
      if (!candidate->column.unit.empty()) with_units.push_back(candidate);
      parts.insert(parts.end(), candidate->parts.begin(), candidate->parts.end());
    }
    profile(with_units);
    const std::vector<Profile> profiles = profile_columns(_train, _options, parts);
    for (auto next = profiles.begin(); Candidate* candidate : _used) {
      if (candidate->parts.empty()) continue;
      for (Column& part : std::exchange(candidate->parts, {})) {
        fit_scale(part, *next, _bins);
        if ((next++)->distinct.size() > 1) candidate->parts.push_back(std::move(part));
      }
      if (candidate->parts.empty()) {
        ignore(*candidate, "constant");
      } else {
        add_days(*candidate, _table);
      }
    }
  }

  void read_symbols(bool are_classes) {
    Candidates mixed;
    for (Candidate* candidate : _used) {
      const bool is_number =
          candidate->role == Role::Target ? !are_classes : candidate->role == Role::Numeric;
      if (!is_number || !candidate->parts.empty()) continue;
      const Profile& own = candidate->profile;
      candidate->column.notation = find_notation(candidate->column, own, candidate->values.counts, _table);
      if (own.symbols == 0 || own.symbols == own.numbers) continue;
      mixed.push_back(candidate);
      _options.as_written.push_back(candidate->column.name);
    }
    profile(mixed);
  }

  void read_words(const Candidates& texts) const {
    std::vector<std::string> names;
    names.reserve(texts.size());
    for (const Candidate* candidate : texts) names.push_back(candidate->column.name);
    for (auto next = texts.begin(); Column& column : fit_ngrams(_train, _options, names)) {
      Candidate& candidate = **next++;
      if (column.is_free_text()) {
        candidate.words = std::move(column);
        if (candidate.role == Role::Ignored) candidate.role = Role::Text;
      } else if (candidate.is_users_choice) {
        throw InputError(
            cat("data.text: no word of ", quote(column.name), " is in two rows and tells them from others."));
      }
    }
  }

  void merge(Candidate& candidate) const {
    if (!_merges_spellings || candidate.values.has_overflowed) return;
    candidate.values.counts = merge_spellings(candidate.column.name, candidate.values.counts, _table);
  }

  std::vector<Target> fit_targets(bool are_classes) const {
    std::vector<Target> targets;
    for (Candidate* target : with(Role::Target)) {
      const std::string& name = target->column.name;
      const Target* inherited = find_inherited(_inherited, name, targets.size());
      if (are_classes) {
        const std::size_t told_apart = classes_among(inherited, target->values.counts, _table);
        merge(*target);
        // A model that has a class for each spelling of a label needs new ones.
        if (classes_among(inherited, target->values.counts, _table) < told_apart) inherited = nullptr;
      }
      targets.push_back(are_classes
                            ? fit_classes(_context.settings, name, target->profile, target->values.counts,
                                          _table, inherited)
                            : fit_regression(target->column, target->profile, inherited, _context.loss));
    }
    return targets;
  }

  const Context& _context;
  std::optional<std::int64_t> _bins = read_settings<ModelSettings>(_context.settings).bins;
  bool _merges_spellings = read_settings<ColumnSettings>(_context.settings).merges_spellings;
  const Inputs& _train;
  const RowFormat& _table;
  const Schema* _inherited;
  TableOptions _options;
  Candidates _used;
};

}  // namespace

void check_columns(const Context& context, const Inputs& train, Problems& problems) {
  const Settings& settings = context.settings;
  const auto model = read_settings<ModelSettings>(settings);
  problems.attempt([&] { asked_for_classification(context); });
  check_settings(context, problems);
  std::string hint;
  // The columns of a model that is fine-tuned may go by position.
  if (!train.empty() && !settings.has("trainer.init_from")) {
    const RowFormat table = open_table(train[0].at(table_input), table_options(context, nullptr))->format;
    apply_settings(settings, table, problems);
    problems.attempt([&] {
      column_groups(model.grouped_features, settings.locate("model.grouped_features"), table.columns);
    });
    hint = cat(" The last one of ", table.name, " is ", quote(table.columns.back()), '.');
  }
  if (read_settings<ColumnSettings>(settings).targets.empty() && !model.pretraining_ratio) {
    problems.add("data.target is missing: name the label column with --data.target." + hint);
  }
}

Schema infer_schema(const Context& context, const Inputs& train, const Schema* inherited) {
  std::unique_ptr<TableSource> source =
      open_table(train.at(0).at(table_input), table_options(context, inherited));
  const RowFormat first = source->format;
  std::set<std::string> texts;
  for (std::size_t column = 0; column < first.columns.size(); ++column) {
    if (source->declares_text(column)) texts.insert(first.columns[column]);
  }
  source.reset();
  Problems problems;
  std::vector<Candidate> candidates = apply_settings(context.settings, first, problems);
  problems.raise();
  // To score another tool's predictions takes only the labels, and for groups the numbers.
  const bool chooses_columns = inherited == nullptr && (is_training(context.settings) ||
                                                        read_settings<TableSettings>(context.settings).group);
  for (Candidate& candidate : candidates) {
    if (candidate.role != Role::Target && (!chooses_columns || candidate.column.name.empty())) {
      ignore(candidate, "unnamed");
    }
  }
  Schema schema{.targets = Study(context, train, first, candidates, inherited).run(), .is_strict = true};
  for (Target& target : schema.targets) target.is_text = texts.contains(target.name);
  if (inherited != nullptr) {
    schema.columns = inherited->columns;
    schema.is_imported = inherited->is_imported;
    for (const Target& target : schema.targets) {
      if (std::ranges::count(schema.columns, target.name, &Column::name) == 0) continue;
      throw InputError(
          cat("data.target: ", quote(target.name), " is an input of the model in trainer.init_from."));
    }
    return schema;
  }

  if (is_training(context.settings)) log_columns(candidates);
  for (Candidate& candidate : candidates) {
    if (candidate.role == Role::Numeric || candidate.role == Role::Categorical) {
      if (candidate.parts.empty()) schema.columns.push_back(std::move(candidate.column));
      std::ranges::move(candidate.parts, std::back_inserter(schema.columns));
    }
    if (candidate.words) schema.columns.push_back(*std::move(candidate.words));
  }
  if (schema.columns.empty() && is_training(context.settings)) {
    throw InputError(cat(
        first.name, " has no column to learn from. If its cells were not told apart, set data.separator; ",
        "to keep an ignored column, name it in data.numeric or data.categorical."));
  }
  return schema;
}

}  // namespace zoo::tabular
