#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace zoo {

/// A regular expression in PCRE2's syntax, over valid UTF-8 and with Unicode's classes. Threads may share
/// one.
class Pattern {
 public:
  explicit Pattern(std::string_view expression);

  /// Every match becomes `replacement`, in which ${1} is the first group.
  std::string replace(std::string_view text, std::string_view replacement) const;

  /// The matches that are not empty. They refer to `text`.
  std::vector<std::string_view> find_all(std::string_view text) const;

 private:
  std::shared_ptr<void> _code;
};

}  // namespace zoo
