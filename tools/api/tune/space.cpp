#include "tools/api/tune/space.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <numeric>
#include <set>

#include "core/base/format.h"
#include "core/settings/builder.h"
#include "core/settings/value.h"
#include "zoo/text.h"

namespace zoo::tune {
namespace {

constexpr std::string_view section = "search.";
constexpr std::array shared_keys{
    "data.train",      "data.valid",      "data.holdout",           "data.target",
    "data.task",       "data.group",      "trainer.valid_examples", "trainer.monitor",
    "trainer.metrics", "trainer.max_time"};

/// Whether the user has given it a value, or cleared it by giving one to its alternative.
bool is_fixed(const Settings::Entry& entry) {
  return entry.origin.is_users() ||
         (entry.origin.kind == Origin::Kind::Default && entry.origin.place != Origin().place);
}

}  // namespace

SettingValues default_space(const Preset& preset, const Settings& usual) {
  if (!preset.search.empty()) return preset.search;
  const double rate = usual.real("optimizer.lr");
  return {{"optimizer.lr.log", cat(rate / 4, ',', rate * 4)}};
}

Space::Space(std::vector<Assignments>& users, const Settings& declared, Problems& problems) {
  const auto is_searched = [](const Assignment& given) { return given.key.starts_with(section); };
  bool has_mistakes = false;
  for (Assignments& layer : users) {
    // Later wins, so a plain value ends an earlier layer's search for it.
    for (const Assignment& given : layer) _dimensions.erase(given.key);
    std::set<std::string> keys;
    for (const Assignment& given : layer) {
      if (given.origin.kind == Origin::Kind::Flag) keys.insert(given.key);
    }
    for (const Assignment& given : layer) {
      if (!is_searched(given)) continue;
      _is_given = true;
      try {
        const std::string key = add(given, declared);
        if (!keys.insert(key).second) throw InputError(cat(key, " is given twice. Keep one."));
      } catch (const InputError& error) {
        problems.add(cat(given.locate(), ": ", error.what()));
        has_mistakes = true;
      }
    }
    std::erase_if(layer, is_searched);
  }
  if (_is_given && _dimensions.empty() && !has_mistakes) {
    problems.add(
        "there is nothing to search: each setting under 'search' is given a plain value later. Remove one of "
        "those.");
  }
}

std::string Space::add_default(const std::string& model, const SettingValues& space, const Settings& settings,
                               Problems& problems) {
  std::map<std::string, std::string> flags;
  for (Assignment given : preset_assignments(space, model)) {
    given.key.insert(0, section);
    try {
      flags[add(given, settings)] = cat("--", given.key, ' ', shell_word(given.values[0]));
    } catch (const InputError& error) {
      problems.add(
          cat(given.locate(), ": ", error.what(), " Its plugin is at fault; give a 'search' of your own."));
    }
  }
  std::erase_if(_dimensions, [&](const auto& dimension) {
    const Settings::Entry& entry = settings.entry(dimension.first);
    const bool is_inherited =
        settings.has("trainer.init_from") &&
        (entry.setting.scope == Scope::Architecture || entry.setting.scope == Scope::Assets);
    return is_fixed(entry) || is_inherited;
  });
  const std::vector<std::string> free_keys = keys();
  std::erase_if(_dimensions, [&](const auto& dimension) {
    const Setting& setting = settings.entry(dimension.first).setting;
    return !is_in_force(settings, setting) && std::ranges::count(free_keys, setting.condition_key) == 0;
  });
  std::vector<std::string> searched;
  std::vector<std::string> left_out;
  for (const auto& [key, flag] : flags) {
    if (_dimensions.contains(key)) {
      searched.push_back(flag);
    } else {
      left_out.push_back(key);
    }
  }
  if (searched.empty() && !left_out.empty()) {
    problems.add(cat("there is nothing to search: your settings fix all that ", model,
                     " searches by default (", join(left_out),
                     "). Leave one out, or give a 'search', as in --search.optimizer.lr.log 0.0001,0.01."));
  }
  return join(searched, " ");
}

std::string Space::add(Assignment given, const Settings& declared) {
  using Kind = Dimension::Kind;
  Dimension dimension;
  given.key.erase(0, section.size());
  if (!declared.declares(given.key) && (given.key.ends_with(".log") || given.key.ends_with(".uniform"))) {
    dimension.kind = given.key.ends_with(".log") ? Kind::Log : Kind::Uniform;
    given.key.erase(given.key.rfind('.'));
  }
  if (!declared.declares(given.key)) {
    std::vector<std::string> keys;
    for (const Settings::Entry& entry : declared.entries()) keys.push_back(entry.setting.key);
    throw InputError("no such setting, nor the 'log' or 'uniform' of one." + did_you_mean(given.key, keys));
  }
  const Setting& setting = declared.entry(given.key).setting;
  const auto starts_key = [&](const char* start) { return given.key.starts_with(start); };
  if (setting.scope == Scope::Command || std::ranges::any_of(shared_keys, starts_key)) {
    throw InputError("all trials must share this, or they could not be compared.");
  }
  if (!given.is_sequence && given.values.size() == 1) given.values = split(given.values[0], ',');
  if (given.values.empty()) throw InputError("has no values.");
  given.is_sequence = false;

  if (dimension.kind != Kind::Choice) {
    dimension.is_whole = setting.type == Setting::Type::Integer;
    if (!dimension.is_whole && setting.type != Setting::Type::Real) {
      throw InputError("only a number has a range. List the choices.");
    }
    if (given.values.size() != 2) throw InputError("a range is two numbers, the lowest and the highest.");
    dimension.low = numeric_value(setting, check_value(setting, given.values[0]));
    dimension.high = numeric_value(setting, check_value(setting, given.values[1]));
    if (dimension.low >= dimension.high) throw InputError("the lowest comes first.");
    if (dimension.kind == Kind::Log && dimension.low <= 0) throw InputError("a 'log' range lies above 0.");
  }
  dimension.given = given;
  _dimensions[given.key] = std::move(dimension);
  return given.key;
}

std::string Space::Dimension::value_at(double share) const {
  if (kind == Kind::Choice) {
    return std::string(
        trim(given.values[static_cast<std::size_t>(share * static_cast<double>(given.values.size()))]));
  }
  const double end = is_whole ? high + 1 : high;
  const double value = kind == Kind::Log ? low * std::pow(end / low, share) : std::lerp(low, end, share);
  if (is_whole) return cat(static_cast<std::int64_t>(std::min(std::floor(value), high)));
  // Enough digits to tell a hundred values of the range apart.
  const int digits = 3 + static_cast<int>(std::log10(1 + (std::abs(value) / (high - low))));
  return cat(std::setprecision(digits), value);
}

std::vector<Assignments> Space::draw(std::size_t count, Random random) const {
  std::vector<Assignments> trials;
  std::set<std::string> seen;
  // A Latin hypercube; further ones replace the repeats.
  for (int attempt = 0; attempt < 100 && trials.size() < count; ++attempt) {
    std::vector<Assignments> cube(count);
    for (const auto& [key, dimension] : _dimensions) {
      std::vector<double> strata(count);
      std::iota(strata.begin(), strata.end(), 0);
      random.shuffle(std::span(strata));
      for (std::size_t i = 0; i < count; ++i) {
        cube[i].emplace_back(dimension.given).values = {
            dimension.value_at((strata[i] + random.uniform()) / static_cast<double>(count))};
      }
    }
    for (Assignments& trial : cube) {
      std::string values;
      for (const Assignment& assignment : trial) values += assignment.values[0] + '\n';
      if (trials.size() < count && seen.insert(values).second) trials.push_back(std::move(trial));
    }
  }
  return trials;
}

std::vector<std::string> Space::keys() const {
  std::vector<std::string> keys;
  keys.reserve(_dimensions.size());
  for (const auto& [key, dimension] : _dimensions) keys.push_back(key);
  return keys;
}

}  // namespace zoo::tune
