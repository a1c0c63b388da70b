#include "core/model/weight_names.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include "core/io/numbers.h"
#include "core/settings/weight_settings.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

bool starts_name(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
         fnmatch((pattern + ".*").c_str(), name.c_str(), 0) == 0 ||
         (pattern.ends_with('.') && name.starts_with(pattern));
}

std::set<std::string> match_pattern(const std::string& pattern, const std::vector<std::string>& names) {
  std::set<std::string> found;
  for (const std::string& form : {pattern, "*." + pattern}) {
    for (const std::string& name : names) {
      if (starts_name(form, name)) found.insert(name);
    }
    if (!found.empty()) break;
  }
  return found;
}

std::string suggest_pattern(const std::string& pattern, const std::vector<std::string>& names) {
  const bool is_one_part = pattern.find('.') == std::string::npos;
  std::set<std::string> candidates;
  std::vector<std::string> parts;
  std::set<std::string> stems;  // One of layer0, layer1 and so on stands for all.
  for (const std::string& name : names) {
    std::string start;
    for (const std::string& part : split(name, '.')) {
      start += start.empty() ? part : '.' + part;
      candidates.insert(is_one_part ? part : start);
      if (stems.insert(part.substr(0, part.find_last_not_of("0123456789") + 1)).second) parts.push_back(part);
    }
  }
  return cat(did_you_mean(pattern, {candidates.begin(), candidates.end()}), " The first is ", names.front(),
             ", and their names are made of ", join(parts, ", ", 30), '.');
}

}  // namespace

std::set<std::string> match_names(const std::vector<std::string>& patterns,
                                  const std::vector<std::string>& names) {
  std::set<std::string> found;
  for (const std::string& pattern : patterns) found.merge(match_pattern(pattern, names));
  return found;
}

std::set<std::string> require_names(const std::vector<std::string>& patterns,
                                    const std::vector<std::string>& names, const char* key,
                                    const char* kind) {
  std::set<std::string> found;
  for (const std::string& pattern : patterns) {
    std::set<std::string> own = match_pattern(pattern, names);
    if (own.empty()) {
      throw InputError(cat(key, ": ", quote(pattern), " matches no ", kind, '.',
                           names.empty() ? "" : suggest_pattern(pattern, names)));
    }
    found.merge(own);
  }
  return found;
}

std::vector<RateGroup> rate_groups(const Settings& settings) {
  const std::vector<std::string> items = read_settings<WeightSettings>(settings).group_rates;
  std::vector<RateGroup> groups;
  groups.reserve(items.size());
  for (const std::string& item : items) {
    const std::vector<std::string> sides = split(item, '=');
    const double rate = sides.size() == 2 ? parse_plain_number(trim(sides[1])).value_or(0) : 0;
    if (rate <= 0 || !std::isfinite(rate) || trim(sides[0]).empty()) {
      throw InputError(cat(settings.locate("optimizer.lr_groups"),
                           ": expected a pattern and a rate above 0, such as encoder=1e-5; found ",
                           quote(item), ". Weights that must not change go in trainer.freeze."));
    }
    groups.push_back({std::string(trim(sides[0])), rate / settings.real("optimizer.lr")});
  }
  return groups;
}

}  // namespace zoo
