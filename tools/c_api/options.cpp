#include "tools/c_api/options.h"

#include "core/base/format.h"
#include "core/settings/value.h"
#include "zoo/text.h"

namespace zoo::c_api {

Options::Options(const char* const* keys_and_values) {
  for (const char* const* next = keys_and_values; next != nullptr && *next != nullptr; next += 2) {
    if (next[1] == nullptr) throw InputError(cat("options: ", quote(*next), " has no value."));
    std::string key = *next;
    const bool is_item = key.ends_with("[]");
    if (is_item) key.resize(key.size() - 2);
    _given.push_back({.key = key,
                      .values = {next[1]},
                      .is_sequence = is_item,
                      .origin = {Origin::Kind::Flag, printable(key)}});
  }
}

std::vector<std::string> Options::take_all(const std::string& key) {
  std::vector<std::string> values;
  std::erase_if(_given, [&](const Assignment& given) {
    if (given.key == key) values.push_back(given.values[0]);
    return given.key == key;
  });
  return values;
}

std::optional<std::string> Options::take(const std::string& key) {
  const std::vector<std::string> values = take_all(key);
  if (values.size() > 1) throw InputError(cat(printable(key), ": given twice. Keep one."));
  return values.empty() ? std::nullopt : std::optional(values[0]);
}

bool Options::take_switch(const std::string& key) {
  const std::string value = take(key).value_or("false");
  try {
    return check_value(Setting::boolean(key, false, ""), value) == "true";
  } catch (const InputError& error) {
    throw InputError(cat(key, ": ", error.what()));
  }
}

Assignments Options::settings_over(Assignments defaults) const {
  for (const Assignment& given : _given) {
    if (given.key == "threads" || given.key == "memory" || given.key == "plugin-dir") {
      throw InputError(given.key + ": the whole process shares that, so give it to zoo_runtime_open.");
    }
    std::erase_if(defaults, [&](const Assignment& usual) { return usual.key == given.key; });
  }
  defaults.insert(defaults.end(), _given.begin(), _given.end());
  return defaults;
}

Fields Options::fields() {
  Fields fields;
  while (!_given.empty()) {
    const std::string key = _given[0].key;
    fields[key] = take(key).value_or("");
  }
  return fields;
}

}  // namespace zoo::c_api
