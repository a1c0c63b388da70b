#include "tools/report/comparison.h"

#include <algorithm>
#include <cmath>

#include "core/base/format.h"
#include "core/settings/builder.h"
#include "core/settings/value.h"
#include "tools/report/validation.h"
#include "zoo/text.h"

namespace zoo::report {
namespace {

using Entrant = Comparison::Entrant;

const Manifest& manifest_of(const Entrant& entrant) {
  return entrant.saved.checkpoint.manifest();
}

/// Null if it has no such setting, or that has no effect in it.
const Settings::Entry* entry_in_force(const Entrant& entrant, const std::string& key) {
  const Settings& settings = entrant.saved.recipe.settings;
  return settings.declares(key) && is_in_force(settings, settings.entry(key).setting) ? &settings.entry(key)
                                                                                      : nullptr;
}

bool differ_in(const std::string& key, const Entrant& one, const Entrant& other) {
  const Settings::Entry* a = entry_in_force(one, key);
  const Settings::Entry* b = entry_in_force(other, key);
  if (a == nullptr || b == nullptr) return a != b;
  return a->setting.type != b->setting.type || !same_value(*a, *b);
}

struct Obstacle {
  bool is_certain;
  std::string reason;
};

/// What stands in the way of comparing two models' scores.
std::optional<Obstacle> obstacle_between(const Entrant& one, const Entrant& other) {
  if (manifest_of(one).family != manifest_of(other).family) {
    return Obstacle{true, "are of different families"};
  }
  const Validation a(manifest_of(one), one.saved.recipe);
  const Validation b(manifest_of(other), other.saved.recipe);
  if (a.text() != b.text()) return Obstacle{true, cat("were scored on ", a.text(), ", and on ", b.text())};
  const bool are_hashed = a.is_all_hashed && b.is_all_hashed;
  if (are_hashed && a.hashes != b.hashes) return Obstacle{true, "were scored on data from different files"};
  if (differ_in("data.target", one, other)) return Obstacle{true, "predict different targets"};
  if (!a.amounts.empty() && !b.amounts.empty() && a.amounts != b.amounts) {
    return Obstacle{true, "were scored on different amounts of data"};
  }
  if (!are_hashed) return Obstacle{false, "may have been scored on different data: not all of it has a hash"};

  std::vector<std::string> keys;
  for (const Settings::Entry& entry : one.saved.recipe.settings.entries()) {
    const std::string& key = entry.setting.key;
    if (entry.setting.role == Setting::Role::Examples && entry_in_force(one, key) != nullptr &&
        entry_in_force(other, key) != nullptr && differ_in(key, one, other)) {
      keys.push_back(key);
    }
  }
  if (keys.empty()) return std::nullopt;
  return Obstacle{false,
                  cat("read the same files, but differ in ", join(keys), ", which may change the examples")};
}

}  // namespace

Comparison::Comparison(std::vector<Entrant> entrants) : _entrants(std::move(entrants)) {
  find_differing_settings();
  judge_validation();
}

void Comparison::find_differing_settings() {
  for (const Entrant& entrant : _entrants) {
    for (const Settings::Entry& entry : entrant.saved.recipe.settings.entries()) {
      const std::string& key = entry.setting.key;
      const auto differs = [&](const Entrant& other) { return differ_in(key, entrant, other); };
      if (entry.setting.scope != Scope::Command && std::ranges::count(_differing, key) == 0 &&
          std::ranges::any_of(_entrants, differs)) {
        _differing.push_back(key);
      }
    }
  }
}

void Comparison::judge_validation() {
  const Entrant* first = nullptr;
  std::size_t scored = 0;
  bool has_doubt = false;
  bool has_obstacle = false;
  for (const Entrant& entrant : _entrants) {
    if (manifest_of(entrant).scores.empty()) {
      _notes.push_back(entrant.name + " has no scores of its own.");
    } else if (++scored == 1) {
      first = &entrant;
    } else if (const std::optional<Obstacle> obstacle = obstacle_between(*first, entrant)) {
      (obstacle->is_certain ? has_obstacle : has_doubt) = true;
      _notes.push_back(cat(first->name, " and ", entrant.name, ' ', obstacle->reason, '.'));
    }
  }
  if (has_obstacle || (scored > 1 && !has_doubt)) _is_comparable = !has_obstacle;
}

std::vector<std::string> Comparison::metrics() const {
  std::vector<std::string> names;
  for (const Entrant& entrant : _entrants) {
    for (const auto& [name, value] : manifest_of(entrant).scores) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

std::optional<double> Comparison::best_score(const std::string& metric) const {
  const std::vector<MetricSpec>& known = _entrants[0].saved.recipe.extensions->metrics;
  const auto spec = std::ranges::find(known, metric.substr(0, metric.find('/')), &MetricSpec::name);
  if (!_is_comparable.value_or(false) || spec == known.end()) return std::nullopt;
  std::vector<double> values;
  for (const Entrant& entrant : _entrants) {
    if (const double value = manifest_of(entrant).scores.get(metric); std::isfinite(value)) {
      values.push_back(value);
    }
  }
  if (values.size() < 2) return std::nullopt;
  return spec->goal == Goal::Maximise ? std::ranges::max(values) : std::ranges::min(values);
}

std::string Comparison::text() const {
  std::vector<std::vector<std::string>> rows;
  const auto add = [&](const std::string& title, const auto& cell_of) {
    std::vector<std::string>& row = rows.emplace_back(1, printable(title));
    for (const Entrant& entrant : _entrants) row.push_back(printable(cell_of(entrant)));
  };
  add("", [](const Entrant& entrant) { return entrant.name; });
  add("model", [](const Entrant& entrant) { return manifest_of(entrant).model; });
  add("step", [](const Entrant& entrant) { return with_commas(manifest_of(entrant).step); });
  add("time", [](const Entrant& entrant) {
    const Json seconds = entrant.summary.value("seconds", Json());
    return seconds.is_number() ? format_duration(seconds.get<double>()) : "-";
  });
  rows.emplace_back();
  for (const std::string& metric : metrics()) {
    const std::optional<double> best = best_score(metric);
    add(metric, [&](const Entrant& entrant) {
      const Scores& scores = manifest_of(entrant).scores;
      return scores.contains(metric)
                 ? format_number(scores.get(metric)) + (best == scores.get(metric) ? " *" : "")
                 : "-";
    });
  }
  if (!rows.back().empty()) rows.emplace_back();
  for (const std::string& key : _differing) {
    add(key, [&](const Entrant& entrant) {
      const Settings::Entry* entry = entry_in_force(entrant, key);
      return entry == nullptr ? "-" : spell(*entry);
    });
  }

  std::string text = format_table(rows) + (_differing.empty() ? "The settings are the same.\n\n" : "\n");
  if (!_is_comparable) {
    text += "The scores may not be comparable.\n";
  } else {
    text += *_is_comparable ? "The scores are on the same validation data, and * marks the best.\n"
                            : "The scores cannot be compared, since the validation data differ.\n";
  }
  for (const std::string& note : _notes) text += cat("  ", printable(note), '\n');
  if (!_is_comparable.value_or(false)) text += "'zoo eval MODEL INPUT' scores each on the same data.\n";
  return text;
}

Json Comparison::json() const {
  Json models = Json::array();
  for (const Entrant& entrant : _entrants) {
    const Manifest& manifest = manifest_of(entrant);
    Json settings = Json::object();
    for (const std::string& key : _differing) {
      const Settings::Entry* entry = entry_in_force(entrant, key);
      settings[key] = entry == nullptr ? Json() : Json(spell(*entry));
    }
    models.push_back({{"name", entrant.name},
                      {"model", manifest.model},
                      {"step", manifest.step},
                      {"seconds", entrant.summary.value("seconds", Json())},
                      {"scores", manifest.scores},
                      {"settings", settings}});
  }
  return {
      {"models", models}, {"comparable", _is_comparable ? Json(*_is_comparable) : Json()}, {"notes", _notes}};
}

}  // namespace zoo::report
