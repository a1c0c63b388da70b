#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/settings/assignments.h"
#include "zoo/route.h"

namespace zoo::c_api {

/// The `options` of one function, which takes out those that are no settings.
class Options {
 public:
  explicit Options(const char* const* keys_and_values);

  std::vector<std::string> take_all(const std::string& key);
  std::optional<std::string> take(const std::string& key);
  bool take_switch(const std::string& key);

  /// What is left, as flags.
  const Assignments& settings() const { return _given; }

  /// The same, over `defaults`. It refuses what only the runtime takes.
  Assignments settings_over(Assignments defaults) const;

  /// What is left, by key.
  Fields fields();

 private:
  Assignments _given;
};

}  // namespace zoo::c_api
