#include "core/settings/value.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "core/io/numbers.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

using Type = Setting::Type;
using Units = std::map<std::string, double, std::less<>>;

/// A sum of numbers with units, such as 1h30m. A bare number is refused: its unit would be a guess.
std::optional<double> parse_quantity(std::string_view text, const Units& units) {
  if (text.empty()) return std::nullopt;
  double total = 0;
  while (!text.empty()) {
    const std::size_t unit_start = std::min(text.find_first_not_of("0123456789."), text.size());
    const std::size_t unit_end = std::min(text.find_first_of("0123456789", unit_start), text.size());
    const std::optional<double> number = parse_plain_number(text.substr(0, unit_start));
    const auto unit = units.find(fold(text.substr(unit_start, unit_end - unit_start)));
    if (!number || unit == units.end()) return std::nullopt;
    total += *number * unit->second;
    text.remove_prefix(unit_end);
  }
  return total;
}

std::optional<double> parse_numeric(Type type, std::string_view text) {
  static const Units durations{{"ms", 1e-3}, {"s", 1},    {"sec", 1},  {"m", 60},
                               {"min", 60},  {"h", 3600}, {"d", 86400}};
  static const Units sizes{{"k", 0x1p10},   {"kb", 0x1p10},  {"kib", 0x1p10}, {"m", 0x1p20},
                           {"mb", 0x1p20},  {"mib", 0x1p20}, {"g", 0x1p30},   {"gb", 0x1p30},
                           {"gib", 0x1p30}, {"t", 0x1p40},   {"tb", 0x1p40},  {"tib", 0x1p40}};
  std::optional<double> number;
  if (type == Type::Duration || type == Type::Bytes) {
    number = parse_quantity(text, type == Type::Duration ? durations : sizes);
  } else {
    number = parse_plain_number(text.starts_with('+') ? text.substr(1) : text);
  }
  if (!number || !std::isfinite(*number)) return std::nullopt;
  if (type != Type::Real && std::abs(*number) >= 0x1p53) return std::nullopt;
  return type == Type::Integer && *number != std::floor(*number) ? std::nullopt : number;
}

bool is_numeric(Type type) {
  return type == Type::Integer || type == Type::Real || type == Type::Duration || type == Type::Bytes;
}

bool is_in_bounds(const Setting& setting, double number) {
  return (setting.excludes_minimum ? number > setting.minimum : number >= setting.minimum) &&
         (setting.excludes_maximum ? number < setting.maximum : number <= setting.maximum);
}

std::string spell_bound(double bound) {
  return bound == std::floor(bound) ? with_commas(std::llround(bound)) : cat(bound);
}

/// one_cycle, one-cycle and OneCycle are the same choice.
std::string choice_key(const std::string& choice) {
  std::string key = fold(choice);
  std::erase_if(key, [](char c) { return c == '_' || c == '-'; });
  return key;
}

std::optional<std::string> standard_spelling(const Setting& setting, const std::string& text) {
  if (is_numeric(setting.type)) {
    const std::optional<double> number = parse_numeric(setting.type, text);
    if (!number || !is_in_bounds(setting, *number)) return std::nullopt;
    return setting.type == Type::Integer ? std::to_string(std::llround(*number)) : text;
  }
  const std::string word = fold(text);
  if (setting.type == Type::Boolean) {
    if (word == "true" || word == "yes" || word == "on") return "true";
    if (word == "false" || word == "no" || word == "off") return "false";
    return std::nullopt;
  }
  if (setting.type == Type::Choice) {
    const auto found = std::ranges::find(setting.choices, choice_key(word), choice_key);
    return found == setting.choices.end() ? std::nullopt : std::optional(*found);
  }
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace

std::string check_value(const Setting& setting, const std::string& text) {
  if (auto standard = standard_spelling(setting, text)) return *std::move(standard);
  throw InputError(cat("expected ", describe_values(setting), "; found ", quote(text), '.',
                       did_you_mean(text, setting.choices)));
}

double numeric_value(const Setting& setting, const std::string& text) {
  const std::optional<double> number =
      is_numeric(setting.type) ? parse_numeric(setting.type, text) : std::nullopt;
  if (!number) throw std::logic_error(cat("the setting ", setting.key, " is not a number"));
  return *number;
}

std::string describe_values(const Setting& setting) {
  static const std::map<Type, const char*> kinds{{Type::Boolean, "true or false"},
                                                 {Type::Integer, "a whole number"},
                                                 {Type::Real, "a number"},
                                                 {Type::Duration, "a time such as 90s, 30m or 2h"},
                                                 {Type::Bytes, "a size such as 512M or 2G"},
                                                 {Type::Text, "text"},
                                                 {Type::Choice, "one of "},
                                                 {Type::Path, "a path"}};
  std::string text = kinds.at(setting.type) + join(setting.choices);
  if (std::isfinite(setting.minimum)) {
    text += cat(setting.excludes_minimum ? ", above " : ", at least ", spell_bound(setting.minimum));
  }
  if (std::isfinite(setting.maximum)) {
    text += cat(setting.excludes_maximum ? ", below " : ", at most ", spell_bound(setting.maximum));
  }
  return setting.absent_word.empty() ? text : cat(text, ", or ", setting.absent_word);
}

std::string spell(const Settings::Entry& entry) {
  return entry.values.empty() ? entry.setting.absent_word : join(entry.values, ",");
}

bool same_value(const Settings::Entry& a, const Settings::Entry& b) {
  const Setting& setting = a.setting;
  return std::ranges::equal(a.values, b.values, [&](const std::string& x, const std::string& y) {
    if (is_numeric(setting.type)) return numeric_value(setting, x) == numeric_value(setting, y);
    std::error_code ignored;
    return x == y || (setting.type == Type::Path && std::filesystem::equivalent(x, y, ignored));
  });
}

}  // namespace zoo
