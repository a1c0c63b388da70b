#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "zoo/settings.h"

namespace zoo {

/// Ties settings to the members of a group: a struct that declares each of them once.
///
///   struct Shape {
///     std::int64_t layers = 0;
///     void declare(const SettingBinder& bind) {
///       bind(layers, Setting::integer("model.layers", "6", "Number of layers.").at_least(1));
///     }
///   };
///
/// `declarations_of<Shape>()` then lists the settings, and `read_settings<Shape>(settings)` fills the struct.
class SettingBinder {
 public:
  template <class Value>
  using Choices = std::initializer_list<std::pair<const char*, std::type_identity_t<Value>>>;

  explicit SettingBinder(std::vector<Setting>& declarations) : _declarations(&declarations) {}
  explicit SettingBinder(const Settings& values) : _values(&values) {}

  /// A binder that gives this scope to settings that name none.
  SettingBinder in(Scope scope) const {
    SettingBinder narrower = *this;
    narrower._scope = scope;
    return narrower;
  }

  /// A binder that gives this condition to settings that name none.
  SettingBinder only_with(std::string key, std::vector<std::string> values = {}) const {
    SettingBinder narrower = *this;
    narrower._condition_key = std::move(key);
    narrower._condition_values = std::move(values);
    return narrower;
  }

  /// The member is a bool, a number, a string or an optional one, or a vector of numbers or strings. It is
  /// left as it is while the setting has no value.
  template <class Member>
  void operator()(Member& member, Setting setting) const {
    if (!fits(member, setting)) throw std::logic_error(setting.key + " is bound to a member of another type");
    if (_values == nullptr) {
      declare(std::move(setting));
    } else if (_values->has(setting.key)) {
      read(member, setting.key);
    }
  }

  /// A choice whose words stand for values of any type, such as an enum. The first is the default.
  template <class Member>
  void choice(Member& member, const std::string& key, Choices<Member> choices, std::string help) const {
    std::vector<std::string> words;
    for (const auto& [word, value] : choices) {
      words.emplace_back(word);
      if (_values != nullptr && _values->text(key) == word) member = value;
    }
    if (_values == nullptr) declare(Setting::choice(key, std::move(words), std::move(help)));
  }

 private:
  void declare(Setting setting) const {
    if (setting.scope == Setting().scope) setting.scope = _scope;
    if (setting.condition_key.empty()) {
      setting = std::move(setting).only_with(_condition_key, _condition_values);
    }
    _declarations->push_back(std::move(setting));
  }

  template <class Value>
  static bool holds(Setting::Type type) {
    using enum Setting::Type;
    if (type == Boolean) return std::is_same_v<Value, bool>;
    if (type == Real || type == Duration) return std::is_floating_point_v<Value>;
    if (type == Integer || type == Bytes) return std::is_arithmetic_v<Value> && !std::is_same_v<Value, bool>;
    return std::is_same_v<Value, std::string>;
  }

  template <class Value>
  static bool fits(const Value& /*member*/, const Setting& setting) {
    return !setting.is_list && holds<Value>(setting.type);
  }
  template <class Value>
  static bool fits(const std::optional<Value>& /*member*/, const Setting& setting) {
    return fits(Value(), setting);
  }
  template <class Value>
  static bool fits(const std::vector<Value>& /*member*/, const Setting& setting) {
    return setting.is_list && holds<Value>(setting.type);
  }

  template <class Value>
  void read(Value& member, const std::string& key) const {
    if constexpr (std::is_same_v<Value, bool>) {
      member = _values->boolean(key);
    } else if constexpr (std::is_integral_v<Value>) {
      member = static_cast<Value>(_values->integer(key));
    } else if constexpr (std::is_floating_point_v<Value>) {
      member = static_cast<Value>(_values->real(key));
    } else {
      member = _values->text(key);
    }
  }
  template <class Value>
  void read(std::optional<Value>& member, const std::string& key) const {
    read(member.emplace(), key);
  }
  template <class Value>
  void read(std::vector<Value>& member, const std::string& key) const {
    if constexpr (std::is_arithmetic_v<Value>) {
      const std::vector<double> numbers = _values->reals(key);
      member.assign(numbers.begin(), numbers.end());
    } else {
      member = _values->list(key);
    }
  }

  std::vector<Setting>* _declarations = nullptr;
  const Settings* _values = nullptr;
  Scope _scope = Setting().scope;
  std::string _condition_key;
  std::vector<std::string> _condition_values;
};

/// The settings of these groups, in order, for FamilySpec::settings.
template <class... Groups>
std::vector<Setting> declarations_of() {
  std::vector<Setting> declarations;
  (Groups().declare(SettingBinder(declarations)), ...);
  return declarations;
}

/// Any `arguments` go to the group's `declare`. It takes some microseconds, so keep what each example needs.
template <class Group, class... Arguments>
Group read_settings(const Settings& settings, const Arguments&... arguments) {
  Group group{};
  group.declare(SettingBinder(settings), arguments...);
  return group;
}

}  // namespace zoo
