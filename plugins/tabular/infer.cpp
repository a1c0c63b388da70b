#include "plugins/tabular/infer.h"

#include <algorithm>
#include <array>

#include "plugins/tabular/profile.h"
#include "plugins/tabular/scaling.h"
#include "plugins/tabular/settings.h"
#include "plugins/tabular/setup.h"
#include "plugins/tabular/target.h"

namespace zoo::tabular {
namespace {

enum class Role : std::uint8_t { Undecided, Numeric, Categorical, Ignored, Target };

struct Candidate {
  Column column;
  Role role = Role::Undecided;
  bool is_users_choice = false;
  std::string why_ignored;
};

std::vector<Candidate> apply_settings(const Settings& settings, const TableFormat& table,
                                      Problems& problems) {
  std::vector<Candidate> candidates;
  candidates.reserve(table.columns.size());
  for (const std::string& name : table.columns) candidates.push_back({.column = {.name = name}});
  const auto assign = [&](const char* key, Role role, bool takes_patterns = true) {
    for (const std::string& pattern : settings.list(key)) {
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
  assign("data.target", is_pretraining(settings) ? Role::Ignored : Role::Target);
  for (const char* key : {"data.id", "data.group", "data.row_weight"}) {
    assign(key, Role::Ignored, /*takes_patterns=*/false);
  }
  // A starting model has chosen its columns. What it ignored may be gone, or be the target by now.
  if (!settings.has("trainer.init_from")) assign("data.ignore", Role::Ignored);
  assign("data.categorical", Role::Categorical);
  assign("data.numeric", Role::Numeric);
  return candidates;
}

bool is_named_like_id(const std::string& name) {
  const std::string folded = fold(name);
  const auto ends_word = [&](std::string_view word) {
    return folded == word || folded.ends_with(cat('_', word)) || folded.ends_with(cat(' ', word));
  };
  return name.ends_with("Id") || name.ends_with("ID") || folded.starts_with("unnamed") || folded == "row" ||
         std::ranges::any_of(std::array{"id", "idx", "index", "key", "no", "nr", "number"}, ends_word);
}

void ignore(Candidate& candidate, std::string why) {
  candidate.role = Role::Ignored;
  candidate.why_ignored = std::move(why);
}

void decide_by_profile(Candidate& candidate, const Profile& profile) {
  std::vector<double> sample = profile.sample;
  const std::size_t repeats = std::ranges::unique(sample).size();
  const bool are_all_different = profile.is_whole && sample.size() >= 10 && 20 * repeats < sample.size();
  if (profile.missing == profile.rows()) {
    ignore(candidate, "empty");
  } else if (!profile.is_mostly_numeric()) {
    candidate.role = Role::Categorical;
  } else if (profile.distinct.size() == 1 && profile.numbers == profile.rows()) {
    ignore(candidate, "constant");
  } else if (are_all_different && is_named_like_id(candidate.column.name)) {
    ignore(candidate, "an id");
  } else {
    candidate.role = Role::Numeric;
  }
}

void fit_categories(Candidate& candidate, const ValueCounts& values, std::int64_t rows) {
  const auto distinct = std::ssize(values.counts);
  if (const auto blank = values.counts.find(""); blank != values.counts.end()) rows -= blank->second - 1;
  const bool is_nearly_unique =
      values.has_overflowed || (distinct > 10 && 2 * distinct > rows) || (distinct == rows && rows > 4);
  if (!candidate.is_users_choice && (distinct == 1 || is_nearly_unique)) {
    ignore(candidate, distinct == 1 ? "constant" : "an id or free text");
    return;
  }
  for (const auto& [value, count] : values.counts) candidate.column.categories.push_back(value);
  warn_of_spellings(candidate.column.name, candidate.column.categories);
}

void log_columns(const std::vector<Candidate>& candidates) {
  std::map<Role, std::vector<std::string>> names;
  for (const auto& [column, role, is_users_choice, why_ignored] : candidates) {
    const std::string remark =
        role == Role::Ignored ? why_ignored : with_commas(std::ssize(column.categories));
    names[role].push_back(quote(column.name) + (role == Role::Numeric ? "" : cat(" (", remark, ')')));
  }
  for (const auto& [role, title] : {std::pair{Role::Numeric, "Numeric"},
                                    {Role::Categorical, "Categorical"},
                                    {Role::Ignored, "Ignored"}}) {
    if (!names.contains(role)) continue;
    inform(title, " columns (", with_commas(std::ssize(names[role])),
           "): ", join(names[role], ", ", role == Role::Ignored ? 40 : 12));
  }
  inform("To override these, see data.task, data.numeric, data.categorical and data.ignore.");
}

/// The inherited target of that name. An imported model's have none of their own.
const Target* find_inherited(const Schema* inherited, const std::string& name, std::size_t place) {
  if (inherited == nullptr) return nullptr;
  if (inherited->is_imported && place < inherited->targets.size()) return &inherited->targets[place];
  const auto found = std::ranges::find_if(
      inherited->targets, [&](const Target& target) { return fold(target.name) == fold(name); });
  return found == inherited->targets.end() ? nullptr : &*found;
}

std::vector<std::string> names_of(const std::vector<Candidate*>& candidates) {
  std::vector<std::string> names;
  names.reserve(candidates.size());
  for (const Candidate* candidate : candidates) names.push_back(candidate->column.name);
  return names;
}

/// Fills the columns' statistics and categories, and returns the targets.
std::vector<Target> study(const Context& context, const Inputs& train, const TableFormat& table,
                          std::vector<Candidate>& candidates, const Schema* inherited) {
  TableOptions options = table_options(context, inherited);
  std::vector<Candidate*> used;
  for (Candidate& candidate : candidates) {
    if (candidate.role != Role::Ignored) used.push_back(&candidate);
    if (candidate.role == Role::Categorical) options.as_written.push_back(candidate.column.name);
  }
  if (used.empty()) return {};
  const std::vector<Profile> profiles = profile_columns(train, options, names_of(used));
  if (profiles[0].rows() == 0) throw InputError(cat(table.name, " has a header but no rows."));

  std::vector<std::size_t> labelled;
  std::vector<Candidate*> counted;
  bool has_classes = true;  // Unless one target looks like a number.
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (used[i]->role == Role::Undecided) decide_by_profile(*used[i], profiles[i]);
    if (used[i]->role == Role::Numeric) {
      fit_scale(used[i]->column, profiles[i], context.settings.optional_integer("model.bins"));
    }
    if (used[i]->role == Role::Categorical) counted.push_back(used[i]);
    if (used[i]->role != Role::Target) continue;
    has_classes =
        has_classes && is_classification(context, profiles[i],
                                         find_inherited(inherited, used[i]->column.name, labelled.size()));
    labelled.push_back(i);
  }
  const std::size_t categorical = counted.size();
  for (std::size_t i = 0; has_classes && i < labelled.size(); ++i) counted.push_back(used[labelled[i]]);
  std::vector<ValueCounts> values = count_values(train, options, names_of(counted));
  values.resize(categorical + labelled.size());
  for (std::size_t i = 0; i < categorical; ++i) fit_categories(*counted[i], values[i], profiles[0].rows());

  std::vector<Target> targets;
  for (std::size_t i = 0; i < labelled.size(); ++i) {
    const std::string& name = used[labelled[i]]->column.name;
    targets.push_back(fit_target(name, profiles[labelled[i]], values[categorical + i], table,
                                 find_inherited(inherited, name, i)));
  }
  return targets;
}

}  // namespace

void check_columns(const Context& context, const Inputs& train, Problems& problems) {
  const Settings& settings = context.settings;
  problems.attempt([&] { asked_for_classification(context); });
  check_settings(settings, problems);
  std::string hint;
  // The columns of a model that is fine-tuned may go by position.
  if (!train.empty() && !settings.has("trainer.init_from")) {
    const RowFormat table = open_table(train[0].at(table_input), table_options(context, nullptr))->format;
    apply_settings(settings, table, problems);
    problems.attempt([&] { column_groups(settings, table.columns); });
    hint = cat(" The last one of ", table.name, " is ", quote(table.columns.back()), '.');
  }
  if (!settings.has("data.target") && !is_pretraining(settings)) {
    problems.add("data.target is missing: name the label column with --data.target." + hint);
  }
}

Schema infer_schema(const Context& context, const Inputs& train, const Schema* inherited) {
  const RowFormat first = open_table(train.at(0).at(table_input), table_options(context, inherited))->format;
  Problems problems;
  std::vector<Candidate> candidates = apply_settings(context.settings, first, problems);
  problems.raise();
  for (Candidate& candidate : candidates) {
    if (candidate.role != Role::Target && (inherited != nullptr || candidate.column.name.empty())) {
      ignore(candidate, "unnamed");
    }
  }
  Schema schema{.targets = study(context, train, first, candidates, inherited)};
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
      schema.columns.push_back(std::move(candidate.column));
    }
  }
  if (schema.columns.empty() && is_training(context.settings)) {
    throw InputError(cat(
        first.name, " has no column to learn from. If its cells were not told apart, set data.separator; ",
        "to keep an ignored column, name it in data.numeric or data.categorical."));
  }
  return schema;
}

}  // namespace zoo::tabular
