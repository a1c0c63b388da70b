#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "zoo/text.h"

namespace zoo {

enum class Severity : std::uint8_t { Info, Warning, Error };

/// Writes a line to standard error and to the run's log. A warning that was already given is not repeated.
void log(Severity severity, const std::string& message);

template <typename... Parts>
void inform(const Parts&... parts) {
  log(Severity::Info, cat(parts...));
}

template <typename... Parts>
void warn(const Parts&... parts) {
  log(Severity::Warning, cat(parts...));
}

/// Counts something that may happen on every line of a file, so that it can be said once.
class Tally {
 public:
  /// `describe` returns the example to show, and is only called for the first.
  template <typename Describe>
  void add(const Describe& describe) {
    if (_count++ == 0) _first = describe();
  }

  /// Adds what was counted in a later part of the input.
  void merge(const Tally& later);

  std::int64_t count() const { return _count; }

  /// Logs "WHERE: WHAT: 3 rows, the first EXAMPLE", unless nothing was counted.
  void report(std::string_view where, std::string_view what, std::string_view noun,
              Severity severity = Severity::Warning) const;

 private:
  std::int64_t _count = 0;
  std::string _first;
};

}  // namespace zoo
