#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace zoo::qe {

struct FlaggedText {
  std::string_view line;
  std::size_t subwords = 0;  ///< A length that compares between languages.
};

/// The names of the faults that leave a translation's meaning near its source's, so that an encoder misses
/// them.
std::vector<std::string> flag_names();

/// Those that this pair has.
std::vector<std::string> flags_of(const FlaggedText& source, const FlaggedText& translation);

}  // namespace zoo::qe
