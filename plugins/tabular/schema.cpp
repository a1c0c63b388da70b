#include "plugins/tabular/schema.h"

#include <fnmatch.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "zoo/text.h"

namespace zoo::tabular {
namespace {

constexpr const char* schema_file = "schema.json";

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Column, name, categories, centre, scale, flags_missing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schema, columns, target, class_shares, target_mean)

std::size_t Schema::feature_count() const {
  std::size_t count = 0;
  for (const Column& column : columns) count += column.feature_count();
  return count;
}

std::vector<std::string> Schema::column_names() const {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  return names;
}

Assets Schema::to_assets() const {
  return {{schema_file, nlohmann::json(*this).dump(1) + '\n'}};
}

Schema Schema::from_assets(const Assets& assets) {
  return nlohmann::json::parse(assets.at(schema_file));
}

std::vector<std::size_t> match_columns(const std::vector<std::string>& names, const std::string& pattern) {
  if (const auto exact = std::ranges::find(names, pattern); exact != names.end()) {
    return {static_cast<std::size_t>(exact - names.begin())};
  }
  const std::string folded = fold(pattern);
  std::vector<std::size_t> matches;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name = fold(names[i]);
    if (name == folded || fnmatch(folded.c_str(), name.c_str(), 0) == 0) matches.push_back(i);
  }
  return matches;
}

std::string no_such_column(const std::vector<std::string>& names, const std::string& pattern) {
  std::vector<std::string> shown(names.size());
  std::ranges::transform(names, shown.begin(), quote);
  const std::string suggestion = did_you_mean(pattern, names);
  return cat("no column is named ", quote(pattern), '.',
             suggestion.empty() ? cat(" The columns are ", join(shown, ", ", 12), '.') : suggestion);
}

}  // namespace zoo::tabular
