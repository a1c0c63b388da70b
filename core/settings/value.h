#pragma once

#include <optional>
#include <string>

#include "zoo/settings.h"

namespace zoo {

/// `text` in the setting's standard spelling. Throws an InputError that says what was expected.
std::string check_value(const Setting& setting, const std::string& text);

/// The number that a checked value of a numeric setting stands for.
double numeric_value(const Setting& setting, const std::string& text);

/// "a whole number, at least 1, or all"
std::string describe_values(const Setting& setting);

/// The entry's value as a user would write it.
std::string spell(const Settings::Entry& entry);

bool same_value(const Settings::Entry& a, const Settings::Entry& b);

}  // namespace zoo
