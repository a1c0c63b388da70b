#include "core/metrics/scores.h"

#include <algorithm>
#include <cmath>

#include "core/base/format.h"
#include "zoo/text.h"

namespace zoo {

void Scores::add(const std::string& name, double value) {
  const auto found = std::ranges::find(_figures, name, &Figure::first);
  if (found == _figures.end()) {
    _figures.emplace_back(name, value);
  } else {
    found->second += value;
  }
}

double Scores::get(const std::string& name) const {
  const auto found = std::ranges::find(_figures, name, &Figure::first);
  return found == _figures.end() ? NAN : found->second;
}

bool Scores::contains(const std::string& name) const {
  return std::ranges::count(_figures, name, &Figure::first) > 0;
}

std::string Scores::text() const {
  std::vector<std::string> parts;
  parts.reserve(_figures.size());
  for (const auto& [name, value] : _figures) parts.push_back(cat(name, ' ', format_number(value)));
  return join(parts);
}

void to_json(Json& json, const Scores& scores) {
  json = Json::object();
  for (const auto& [name, value] : scores) json[name] = value;
}

void from_json(const Json& json, Scores& scores) {
  scores = {};
  for (const auto& [name, value] : json.items()) {
    scores.add(name, value.is_null() ? NAN : value.get<double>());
  }
}

bool Monitor::prefers(const Scores& challenger, const Scores& holder) const {
  const double a = challenger.get(name);
  const double b = holder.get(name);
  if (!std::isfinite(a)) return false;
  if (a == b) return challenger.get("loss") < holder.get("loss");
  return !std::isfinite(b) || (goal == Goal::Maximise ? a > b : a < b);
}

}  // namespace zoo
