#include "zoo/text.h"

#include <utf8proc.h>

#include <nettle/base64.h>
#include <algorithm>
#include <cstdlib>
#include <memory>
#include <numeric>

#include "core/base/format.h"

namespace zoo {
namespace {

/// Insertions, deletions, substitutions and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

std::string_view last_part(std::string_view name) {
  return name.substr(name.rfind('.') + 1);
}

/// Lower is nearer. A name in the wrong section, or a part of a name, counts as a near miss.
std::optional<std::size_t> nearness(const std::string& word, const std::string& candidate) {
  const auto close = [](std::string_view a, std::string_view b) -> std::optional<std::size_t> {
    const std::size_t allowed = a.size() <= 2 ? 0 : std::clamp<std::size_t>(last_part(a).size() / 3, 1, 3);
    if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) > allowed) return std::nullopt;
    const std::size_t distance = edit_distance(a, b);
    return distance <= allowed ? std::optional(distance) : std::nullopt;
  };
  if (const auto distance = close(word, candidate)) return 2 * *distance;
  const std::string_view leaf = last_part(word);
  if (const auto distance = close(leaf, last_part(candidate))) return (2 * *distance) + 1;
  const bool overlaps = (leaf.size() >= 3 && candidate.find(leaf) != std::string::npos) ||
                        (last_part(candidate).size() >= 5 && leaf.ends_with(last_part(candidate)));
  return overlaps ? std::optional<std::size_t>(10) : std::nullopt;
}

}  // namespace

std::string with_commas(std::int64_t number) {
  std::string digits = std::to_string(number);
  const std::size_t start = number < 0 ? 1 : 0;
  for (std::size_t end = digits.size(); end > start + 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string count_of(std::int64_t number, std::string_view noun, std::string_view plural) {
  if (number == 1) return cat("1 ", noun);
  return plural.empty() ? cat(with_commas(number), ' ', noun, 's') : cat(with_commas(number), ' ', plural);
}

std::string quote(std::string_view text) {
  return cat('\'', printable(shorten(text, 80)), '\'');
}

std::string join(const std::vector<std::string>& items, std::string_view separator, std::size_t limit) {
  std::string joined;
  for (std::size_t i = 0; i < std::min(items.size(), limit); ++i) {
    if (i > 0) joined += separator;
    joined += items[i];
  }
  if (items.size() > limit) joined += cat(" and ", with_commas(std::ssize(items) - limit), " more");
  return joined;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0;;) {
    const std::size_t end = text.find(separator, start);
    parts.emplace_back(text.substr(start, end - start));
    if (end == std::string_view::npos) return parts;
    start = end + 1;
  }
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00A0";
  while (!text.empty()) {
    if (text.front() == ' ' || text.front() == '\t') {
      text.remove_prefix(1);
    } else if (text.back() == ' ' || text.back() == '\t') {
      text.remove_suffix(1);
    } else if (text.starts_with(no_break_space)) {
      text.remove_prefix(no_break_space.size());
    } else if (text.ends_with(no_break_space)) {
      text.remove_suffix(no_break_space.size());
    } else {
      break;
    }
  }
  return text;
}

std::string fold(std::string_view text) {
  utf8proc_uint8_t* mapped = nullptr;
  const auto options = static_cast<utf8proc_option_t>(  // NOLINT(*EnumCastOutOfRange)
      UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
  const bool is_folded =
      std::ranges::all_of(text, [](unsigned char c) { return c < 'A' || (c > 'Z' && c < 128); });
  const utf8proc_ssize_t size = is_folded
                                    ? -1
                                    : utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                                   std::ssize(text), &mapped, options);
  const std::unique_ptr<void, decltype(&std::free)> owner(mapped, &std::free);
  if (size >= 0) text = {reinterpret_cast<const char*>(mapped), static_cast<std::size_t>(size)};

  std::string folded;
  for (const char c : trim(text)) {
    const bool blank = c == ' ' || c == '\t' || c == '\n';
    if (!blank || !folded.ends_with(' ')) folded += blank ? ' ' : c;
  }
  return folded;
}

std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string folded = fold(word.substr(0, 200));
  std::vector<std::string> nearest;
  std::size_t best = SIZE_MAX;
  for (const std::string& candidate : candidates) {
    const auto score = nearness(folded, fold(candidate));
    if (!score || *score > best) continue;
    if (*score < best) nearest.clear();
    best = *score;
    if (nearest.size() < 3) nearest.push_back(quote(candidate));
  }
  return nearest.empty() ? "" : cat(" Did you mean ", join(nearest, " or "), '?');
}

std::optional<std::string> decode_base64(std::string_view text) {
  base64_decode_ctx state{};
  base64_decode_init(&state);
  std::size_t length = BASE64_DECODE_LENGTH(text.size());
  std::string bytes(length, '\0');
  const bool is_whole = base64_decode_update(&state, &length, reinterpret_cast<std::uint8_t*>(bytes.data()),
                                             text.size(), text.data()) != 0 &&
                        base64_decode_final(&state) != 0;
  bytes.resize(length);
  return is_whole ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace zoo
