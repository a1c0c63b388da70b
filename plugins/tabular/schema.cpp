#include "plugins/tabular/schema.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "plugins/tabular/decisions/calibration.h"
#include "zoo/text.h"

namespace zoo::tabular {
namespace {

constexpr const char* schema_file = "schema.json";

}  // namespace

NLOHMANN_JSON_SERIALIZE_ENUM(DatePart, {{DatePart::None, nullptr},
                                        {DatePart::Trend, "trend"},
                                        {DatePart::DayOfYear, "day of year"},
                                        {DatePart::DayOfMonth, "day of month"},
                                        {DatePart::Weekday, "weekday"},
                                        {DatePart::Hour, "hour"},
                                        {DatePart::Day, "day"}})
NLOHMANN_JSON_SERIALIZE_ENUM(DateOrder, {{DateOrder::Unknown, nullptr},
                                         {DateOrder::DayFirst, "day first"},
                                         {DateOrder::MonthFirst, "month first"},
                                         {DateOrder::YearFirst, "year first"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Notation, symbol, least, greatest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Distribution, rows, missing, values, shares)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Column, name, categories, centre, scale, flags_missing, edges,
                                                knots, width, unit, is_flag, part, date_order, notation,
                                                ngrams, rarities, slots, distribution)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Target, name, classes, centre, scale, typical, unit, positive,
                                                notation, is_text, has_log_link, least)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Schema, columns, targets, is_imported, is_strict)

std::string Column::title() const {
  if (is_free_text()) return name + " (words)";
  return part == DatePart::None ? name : cat(name, " (", nlohmann::json(part).get<std::string>(), ')');
}

std::size_t Schema::feature_count() const {
  std::size_t count = 0;
  for (const Column& column : columns) count += column.feature_count();
  return count;
}

std::int64_t Schema::output_count() const {
  std::int64_t count = 0;
  for (const Target& target : targets) count += target.width();
  return count;
}

std::vector<double> Schema::typical_outputs() const {
  std::vector<double> outputs;
  for (const Target& target : targets) {
    for (const double share : target.typical) {
      outputs.push_back(target.has_classes() ? std::log(std::max(share, 1e-9)) : 0);
    }
  }
  return outputs;
}

std::vector<std::string> Schema::column_names() const {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  return names;
}

std::vector<std::string> Schema::target_names() const {
  std::vector<std::string> names(targets.size());
  std::ranges::transform(targets, names.begin(), &Target::name);
  return names;
}

Assets Schema::to_assets() const {
  return {{schema_file,
           nlohmann::json(*this).dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n'}};
}

Schema Schema::from_assets(const Assets& assets) {
  Schema schema = nlohmann::json::parse(assets.at(schema_file));
  schema.calibration = Calibration::from_assets(assets);
  return schema;
}

std::vector<std::size_t> match_columns(const std::vector<std::string>& names, const std::string& pattern) {
  std::vector<std::size_t> matches;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == pattern) matches.push_back(i);
  }
  if (!matches.empty()) return matches;
  const std::string folded = fold(pattern);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name = fold(names[i]);
    if (name == folded || fnmatch(folded.c_str(), name.c_str(), 0) == 0) matches.push_back(i);
  }
  return matches;
}

std::vector<std::vector<std::size_t>> column_groups(const std::vector<std::string>& wanted,
                                                    const std::string& place,
                                                    const std::vector<std::string>& names) {
  std::vector<std::vector<std::size_t>> groups;
  std::set<std::size_t> taken;
  for (const std::string& patterns : wanted) {
    std::vector<std::size_t>& group = groups.emplace_back();
    for (const std::string& pattern : split(patterns, '+')) {
      const std::vector<std::size_t> matches = match_columns(names, pattern);
      if (matches.empty()) {
        throw InputError(cat(place, ": among those in use, ", no_such_column(names, pattern)));
      }
      for (const std::size_t column : matches) {
        if (!taken.insert(column).second) {
          throw InputError(cat(place, ": ", quote(names[column]), " is listed twice."));
        }
        group.push_back(column);
      }
    }
  }
  return groups;
}

std::string no_such_column(const std::vector<std::string>& names, const std::string& pattern) {
  if (names.size() == 1) {
    return cat("no column is named ", quote(pattern), ". The only one is ", quote(names[0]),
               "; if that is several in a CSV file, set data.separator.");
  }
  std::vector<std::string> shown(names.size());
  std::ranges::transform(names, shown.begin(), quote);
  const std::string suggestion = did_you_mean(pattern, names);
  return cat("no column is named ", quote(pattern), '.',
             suggestion.empty() ? cat(" The columns are ", join(shown, ", ", 12), '.') : suggestion);
}

}  // namespace zoo::tabular
