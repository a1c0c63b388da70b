#include "zoo/foreign_settings.h"

#include <algorithm>

#include "core/base/format.h"
#include "core/settings/builder.h"
#include "core/settings/value.h"
#include "zoo/text.h"

namespace zoo {
namespace {

bool is_in_section(const std::string& key, const std::string& section) {
  return section.empty() || key == section || key.starts_with(section + '.');
}

}  // namespace

std::string Assignment::locate() const {
  return printable(origin.kind == Origin::Kind::Flag ? origin.place : cat(origin.place, ": ", key));
}

ForeignSettings::ForeignSettings(std::vector<std::vector<Assignment>>& sources, std::string model_name,
                                 Problems& problems, std::vector<std::string>& left_out)
    : model(std::move(model_name)), _sources(sources), _problems(problems), _left_out(left_out) {
  sources.emplace(sources.begin());
  for (int layer = 0; layer < std::ssize(sources); ++layer) {
    for (Assignment& given : sources[layer]) given.origin.layer = layer;
  }
}

bool ForeignSettings::has(const std::string& key) const {
  return std::ranges::any_of(_sources, [&](const std::vector<Assignment>& source) {
    return std::ranges::any_of(source,
                               [&](const Assignment& given) { return is_in_section(given.key, key); });
  });
}

std::vector<std::string> ForeignSettings::children(const std::string& section) const {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const std::vector<Assignment>& source : _sources) {
    for (const Assignment& given : source) {
      if (!given.key.starts_with(section + '.')) continue;
      const std::string name = split(given.key.substr(section.size() + 1), '.')[0];
      if (seen.insert(name).second) names.push_back(name);
    }
  }
  return names;
}

std::vector<Assignment> ForeignSettings::remove(const std::string& key, bool with_section) {
  _known.insert(key);
  std::vector<Assignment> removed;
  for (std::vector<Assignment>& source : _sources) {
    std::erase_if(source, [&](const Assignment& given) {
      const bool matches =
          !given.is_imported && (with_section ? is_in_section(given.key, key) : given.key == key);
      if (matches) removed.push_back(given);
      return matches;
    });
  }
  return removed;
}

std::optional<Assignment> ForeignSettings::take(const std::string& key) {
  const std::vector<Assignment> given = remove(key, false);
  if (given.empty()) return std::nullopt;
  const Assignment& latest = given.back();
  if (given.size() > 1 && given[given.size() - 2].origin.layer == latest.origin.layer) {
    refuse(latest, "given twice. Keep one.");
  }
  const bool is_null = latest.values.empty() && latest.origin.kind != Origin::Kind::Flag;
  return latest.is_broken || is_null ? std::nullopt : std::optional(latest);
}

std::optional<Assignment> ForeignSettings::take(const Setting& setting) {
  std::optional<Assignment> given = take(setting.key);
  if (!given) return std::nullopt;
  if (given->values.empty() && setting.type == Setting::Type::Boolean) given->values = {"true"};
  try {
    if (given->values.size() != 1) throw InputError(cat("expected ", describe_values(setting), '.'));
    given->values[0] = check_value(setting, given->values[0]);
    return given;
  } catch (const InputError& error) {
    refuse(*given, error.what());
    return std::nullopt;
  }
}

std::optional<std::filesystem::path> ForeignSettings::existing_path(const Assignment& given) {
  std::filesystem::path path = resolve_path(given.values.empty() ? "" : given.values[0], given.base);
  const std::string why = explain_bad_path(path);
  if (why.empty()) return path;
  refuse(given, why + explain_expansion(given.origin));
  return std::nullopt;
}

void ForeignSettings::set(const std::string& key, std::vector<std::string> values, const Assignment& cause) {
  Assignment imported = cause;
  if (cause.origin.kind != Origin::Kind::Flag) {
    imported.origin.place = cat(cause.origin.place, " (", cause.key, ')');
  }
  imported.key = key;
  imported.is_sequence = values.size() > 1;
  imported.values = std::move(values);
  imported.is_imported = true;
  std::vector<Assignment>& source = _sources.at(cause.origin.layer);
  std::erase_if(source, [&](const Assignment& earlier) { return earlier.is_imported && earlier.key == key; });
  source.push_back(std::move(imported));
}

void ForeignSettings::set_default(const std::string& key, std::vector<std::string> values, Assignment cause) {
  cause.origin.layer = 0;
  set(key, std::move(values), cause);
}

std::optional<std::string> ForeignSettings::value_of(const std::string& key) const {
  std::optional<std::string> value;
  for (const std::vector<Assignment>& source : _sources) {
    for (const Assignment& given : source) {
      if (given.key == key) value = join(given.values, ",");
    }
  }
  return value;
}

void ForeignSettings::rename(const std::string& foreign_key, const std::string& key) {
  const std::vector<Assignment> given = remove(foreign_key, false);
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (i > 0 && given[i - 1].origin.layer == given[i].origin.layer) {
      refuse(given[i], "given twice. Keep one.");
    }
    const bool is_null =
        given[i].values.empty() && !given[i].is_broken && given[i].origin.kind != Origin::Kind::Flag;
    if (!is_null) set(key, given[i].values, given[i]);
  }
}

void ForeignSettings::leave_out(const std::string& key, const std::string& reason) {
  std::vector<Assignment> given = remove(key, true);
  if (given.empty()) return;
  given[0].key = key;
  _left_out.push_back(cat(given[0].locate(), ": ", reason));
}

void ForeignSettings::refuse(const std::string& key, const std::string& reason) {
  std::vector<Assignment> given = remove(key, true);
  if (given.empty()) return;
  given[0].key = key;
  refuse(given[0], reason);
}

void ForeignSettings::refuse(const Assignment& given, const std::string& reason) {
  _problems.add(cat(given.locate(), ": ", reason));
}

void ForeignSettings::refuse_rest(const std::string& section, const std::string& tool) {
  const std::vector<std::string> known(_known.begin(), _known.end());
  for (const Assignment& given : remove(section, true)) {
    if (given.key == section && given.values.empty()) continue;  // Every line of it is commented out.
    refuse(given, cat("no such key in ", tool, '.', did_you_mean(given.key, known)));
  }
}

}  // namespace zoo
