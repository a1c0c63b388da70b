#pragma once

#include <string_view>

namespace zoo {

/// As the first of FamilySpec::formats: a source's result is a file in the source's own format, as a
/// translated document is. In a folder it is named by Source::part alone.
inline constexpr std::string_view sources_format = ".*";

}  // namespace zoo
