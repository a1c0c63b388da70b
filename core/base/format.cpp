#include "core/base/format.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <iomanip>

#include "zoo/text.h"

namespace zoo {
namespace {

std::string with_decimals(double value, int decimals) {
  return cat(std::fixed, std::setprecision(decimals), value);
}

std::string two_digits(std::int64_t value) {
  return cat(std::setw(2), std::setfill('0'), value);
}

}  // namespace

std::string format_number(double value) {
  if (std::isnan(value)) return "undefined";
  const double size = std::abs(value);
  if (size >= 1e12 || (size < 1e-3 && size > 0)) return cat(std::setprecision(3), value);
  const bool is_count = size > 1 && size == std::round(size);
  if (size >= 1000 || is_count) return with_commas(std::llround(value));
  return with_decimals(value, size >= 10 ? 2 : 4);
}

std::string format_bytes(double bytes) {
  constexpr double kilo = 1024;
  if (bytes >= kilo * kilo * kilo) return with_decimals(bytes / (kilo * kilo * kilo), 1) + " GB";
  if (bytes >= kilo * kilo) return with_decimals(bytes / (kilo * kilo), 0) + " MB";
  return with_decimals(std::ceil(bytes / kilo), 0) + " KB";
}

std::string format_duration(double seconds) {
  if (seconds < 9.95) return with_decimals(seconds, 1) + " s";
  const std::int64_t whole = std::llround(std::min(seconds, 1e12));
  if (whole < 60) return cat(whole, " s");
  if (whole < 3600) return cat(whole / 60, " min ", two_digits(whole % 60), " s");
  return cat(with_commas(whole / 3600), " h ", two_digits(whole / 60 % 60), " min");
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '\n') {
      shown += "\\n";
    } else if (c == '\t') {
      shown += "\\t";
    } else if (byte < 0x20 || byte == 0x7F) {
      shown += cat("\\x", std::hex, std::setw(2), std::setfill('0'), static_cast<int>(byte));
    } else {
      shown += c;
    }
  }
  return shown;
}

std::string shorten(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  while (bytes > 0 && (static_cast<unsigned char>(text[bytes]) & 0xC0U) == 0x80U) --bytes;
  return cat(text.substr(0, bytes), "...");
}

std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=/.,:@%").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  return cat('\'', join(split(word, '\''), "'\\''"), '\'');
}

std::string format_table(const std::vector<std::vector<std::string>>& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += row[i];
      if (i + 1 < row.size()) line.append(widths[i] - row[i].size() + 2, ' ');
    }
    table += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return table;
}

}  // namespace zoo
