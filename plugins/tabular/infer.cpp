#include "plugins/tabular/infer.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "plugins/tabular/profile.h"
#include "plugins/tabular/settings.h"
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
  const auto assign = [&](const char* key, Role role) {
    for (const std::string& pattern : settings.list(key)) {
      const std::vector<std::size_t> matches = match_columns(table.columns, pattern);
      if (matches.empty() || (role == Role::Target && matches.size() > 1)) {
        problems.add(
            cat(settings.locate(key), ": in ", table.name, ", ", no_such_column(table.columns, pattern)));
        continue;
      }
      for (const std::size_t index : matches) {
        Candidate& candidate = candidates[index];
        if (candidate.role == Role::Undecided) {
          candidate = {.column = candidate.column,
                       .role = role,
                       .is_users_choice = true,
                       .why_ignored = "data.ignore"};
        } else if (candidate.role != role && matches.size() == 1) {
          problems.add(cat(settings.locate(key), ": ", quote(pattern),
                           " already has a role from another setting.",
                           candidate.role == Role::Target ? " The target's type is set by data.task." : ""));
        }
      }
    }
  };
  assign("data.target", Role::Target);
  assign("data.ignore", Role::Ignored);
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

/// Edges between the sample's values, so that each bin holds enough rows to learn from.
std::vector<double> bin_edges(const std::vector<double>& sample) {
  constexpr std::size_t max_bins = 128;
  const auto commonest = std::ranges::equal_range(sample, sample[sample.size() / 2]).size();
  const std::size_t least_rows = std::max<std::size_t>((sample.size() - commonest) / max_bins, 5);
  std::vector<double> edges;
  for (std::size_t first = 0, i = 1; i + least_rows <= sample.size(); ++i) {
    // A value that fills a bin alone gets its own, however few came before it.
    const bool is_frequent = sample[i] == sample[i + least_rows - 1];
    if (sample[i] == sample[i - 1] || (i - first < least_rows && !is_frequent)) continue;
    edges.push_back(std::midpoint(sample[i - 1], sample[i]));
    first = i;
  }
  return edges;
}

/// The median and the spread of the middle half, which outliers cannot move. Where most cells are equal, as
/// in a column of flags, the standard deviation stands in.
void fit_scale(Column& column, const Profile& profile) {
  constexpr double quartiles_of_normal = 1.349;
  const double spread = (profile.quantile(0.75) - profile.quantile(0.25)) / quartiles_of_normal;
  column.centre = profile.quantile(0.5);
  column.scale = spread > 0 ? spread : profile.deviation();
  if (column.scale < 1e-30) column.scale = 1;
  column.flags_missing = profile.missing + profile.texts > 0;
  // In a column that is mostly one value, such as 0, no one scale keeps the many other values apart.
  if (spread == 0 && profile.distinct.size() > Profile::few && !profile.sample.empty()) {
    column.edges = bin_edges(profile.sample);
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
  warn_of_spellings(candidate.column);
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

/// Fills the columns' statistics and categories, and returns the target's.
std::pair<Profile, ValueCounts> study(const Context& context, const Inputs& train,
                                      std::vector<Candidate>& candidates, const Schema* inherited) {
  const TableHints hints = table_hints(context.settings);
  const auto select = [&](const auto& is_wanted) {
    std::pair<std::vector<Candidate*>, std::vector<std::string>> selected;
    for (Candidate& candidate : candidates) {
      if (!is_wanted(candidate)) continue;
      selected.first.push_back(&candidate);
      selected.second.push_back(candidate.column.name);
    }
    return selected;
  };

  Profile target;
  const auto [used, used_names] =
      select([](const Candidate& candidate) { return candidate.role != Role::Ignored; });
  const std::vector<Profile> profiles = profile_columns(train, hints, used_names);
  if (profiles[0].rows() == 0) {
    throw InputError(cat(train[0].at(table_input).name, " has a header but no rows."));
  }
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (used[i]->role == Role::Undecided) decide_by_profile(*used[i], profiles[i]);
    if (used[i]->role == Role::Numeric) fit_scale(used[i]->column, profiles[i]);
    if (used[i]->role == Role::Target) target = profiles[i];
  }

  const bool has_classes = is_classification(context, target, inherited);
  const auto [counted, counted_names] = select([&](const Candidate& candidate) {
    return candidate.role == Role::Categorical || (candidate.role == Role::Target && has_classes);
  });
  std::vector<ValueCounts> values = count_values(train, hints, counted_names);
  ValueCounts labels;
  for (std::size_t i = 0; i < counted.size(); ++i) {
    if (counted[i]->role == Role::Target) {
      labels = std::move(values[i]);
    } else {
      fit_categories(*counted[i], values[i], target.rows());
    }
  }
  return {target, labels};
}

}  // namespace

void check_columns(const Context& context, const Inputs& train, Problems& problems) {
  const Settings& settings = context.settings;
  problems.attempt([&] { asked_for_classification(context); });
  if (settings.integer("model.n_shared") + settings.integer("model.n_independent") == 0) {
    problems.add(cat(settings.locate("model.n_independent"), ": this and model.n_shared cannot both be 0."));
  }
  std::string hint;
  if (!train.empty()) {
    const TableReader reader(train[0].at(table_input), table_hints(settings));
    apply_settings(settings, reader.format(), problems);
    problems.attempt([&] { column_groups(settings, reader.format().columns); });
    hint = cat(" The last one of ", reader.format().name, " is ", quote(reader.format().columns.back()), '.');
  }
  if (!settings.has("data.target")) {
    problems.add("data.target is missing: name the label column with --data.target." + hint);
  }
}

Schema infer_schema(const Context& context, const Inputs& train, const Schema* inherited) {
  const TableFormat first = TableReader(train.at(0).at(table_input), table_hints(context.settings)).format();
  Problems problems;
  std::vector<Candidate> candidates = apply_settings(context.settings, first, problems);
  problems.raise();
  for (Candidate& candidate : candidates) {
    if (candidate.role != Role::Target && (inherited != nullptr || candidate.column.name.empty())) {
      ignore(candidate, "unnamed");
    }
  }
  const auto [target, labels] = study(context, train, candidates, inherited);

  Schema schema;
  schema.target.name = std::ranges::find(candidates, Role::Target, &Candidate::role)->column.name;
  fit_target(schema, target, labels, first, inherited);
  if (inherited != nullptr) {
    schema.columns = inherited->columns;
    if (std::ranges::count(schema.columns, schema.target.name, &Column::name) == 0) return schema;
    throw InputError(
        cat("data.target: ", quote(schema.target.name), " is an input of the model in trainer.init_from."));
  }

  log_columns(candidates);
  for (Candidate& candidate : candidates) {
    if (candidate.role == Role::Numeric || candidate.role == Role::Categorical) {
      schema.columns.push_back(std::move(candidate.column));
    }
  }
  if (schema.columns.empty()) {
    throw InputError(cat(
        first.name, " has no column to learn from. If its cells were not told apart, set data.separator; ",
        "to keep an ignored column, name it in data.numeric or data.categorical."));
  }
  return schema;
}

}  // namespace zoo::tabular
