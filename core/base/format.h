#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace zoo {

/// Four significant digits or so: "0.8737", "45,770", "1.5e-05".
std::string format_number(double value);

/// "512 KB", "1.5 GB", in powers of 1,024.
std::string format_bytes(double bytes);

/// "0.4 s", "12 s", "3 min 20 s", "2 h 05 min".
std::string format_duration(double seconds);

/// With control characters escaped, so that users' text cannot steer a terminal or forge a log line.
std::string printable(std::string_view text);

/// At most `bytes` of UTF-8 text, with "..." if that is not all.
std::string shorten(std::string_view text, std::size_t bytes);

/// A word that a shell reads back unchanged.
std::string shell_word(std::string_view word);

/// Rows in aligned columns, each line starting with `indent`.
std::string format_table(const std::vector<std::vector<std::string>>& rows, std::string_view indent = "");

}  // namespace zoo
