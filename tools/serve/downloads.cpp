#include "tools/serve/downloads.h"

#include <algorithm>
#include <cctype>
#include <iomanip>
#include <random>
#include <utility>

#include "zoo/text.h"

namespace zoo::serve {
namespace {

constexpr std::chrono::minutes download_lifetime{30};

std::string unguessable_word() {
  std::random_device chance;
  std::string word;
  for (int part = 0; part < 4; ++part) word += cat(std::hex, std::setfill('0'), std::setw(8), chance());
  return word;
}

std::string encode_percent(std::string_view text) {
  std::string encoded;
  for (const unsigned char c : text) {
    const bool is_plain = (c < 0x80 && std::isalnum(c) != 0) || c == '.' || c == '-' || c == '_';
    encoded += is_plain ? cat(c) : cat('%', std::hex, std::uppercase, c / 16, c % 16);
  }
  return encoded;
}

}  // namespace

std::string Downloads::add(std::string_view name, std::string content) {
  Entry entry{cat(folder, unguessable_word(), '/'), std::move(content), Clock::now() + download_lifetime};
  const std::scoped_lock lock(_mutex);
  make_room(entry.bytes());
  _bytes += entry.bytes();
  return _entries.emplace_back(std::move(entry)).folder + encode_percent(name);
}

std::optional<std::string> Downloads::find(std::string_view path) {
  const std::scoped_lock lock(_mutex);
  make_room(0);
  const auto found =
      std::ranges::find_if(_entries, [&](const Entry& entry) { return path.starts_with(entry.folder); });
  return found == _entries.end() ? std::nullopt : std::optional(found->content);
}

void Downloads::make_room(std::size_t bytes) {
  for (; !_entries.empty() &&
         ((bytes > 0 && _bytes + bytes > _max_bytes) || _entries.front().end < Clock::now());
       _entries.pop_front()) {
    _bytes -= _entries.front().bytes();
  }
}

}  // namespace zoo::serve
