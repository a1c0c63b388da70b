#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/nmt/glossary/settings.h"

namespace zoo::nmt {

/// Finds any of many phrases in a text.
class PhraseFinder {
 public:
  struct Match {
    std::size_t begin;
    std::size_t end;
    std::size_t phrase;  ///< Its place in the list that was given.
  };

  PhraseFinder() = default;
  PhraseFinder(std::span<const std::string> phrases, Matching matching);

  bool empty() const { return _keys.empty(); }
  /// From left to right, the longest at each place. They do not overlap.
  std::vector<Match> find(std::u32string_view text) const;

 private:
  struct Key {
    std::u32string folded;
    std::u32string written;
    std::size_t phrase;
  };

  bool has_case_of(const Key& key, std::u32string_view text) const;

  std::vector<Key> _keys;  // Sorted, so that those with a common start lie together.
  Matching _matching;
};

/// With a capital in front, as at the start of a sentence. One that has capitals, as iPhone, stays as it is.
std::string capitalised(const std::string& phrase);

}  // namespace zoo::nmt
