#pragma once

#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace zoo {

/// Joins anything that can be streamed: cat("line ", 3).
template <typename... Parts>
std::string cat(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return std::move(stream).str();
}

/// "26,048"
std::string with_commas(std::int64_t number);

/// "1 row", "26,048 rows". `plural` defaults to the noun and an s.
std::string count_of(std::int64_t number, std::string_view noun, std::string_view plural = {});

/// Users' text for a message: in quotes, shortened, with control characters escaped.
std::string quote(std::string_view text);

/// "a, b, c", or "a, b and 7 more" beyond `limit` items.
std::string join(const std::vector<std::string>& items, std::string_view separator = ", ",
                 std::size_t limit = SIZE_MAX);

std::vector<std::string> split(std::string_view text, char separator);

/// Without blanks, tabs and no-break spaces at either end.
std::string_view trim(std::string_view text);

/// A form for comparing names: Unicode-normalised, in one letter case, with runs of blanks as one.
std::string fold(std::string_view text);

/// " Did you mean 'x'?" for the candidates nearest to `word`, or "" if none is near.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates);

/// Nothing if it is not base64. Line breaks are passed over.
std::optional<std::string> decode_base64(std::string_view text);

}  // namespace zoo
