#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace zoo::serve {

/// Files that wait in memory for their clients, under addresses that nobody can guess. Any thread may use it.
class Downloads {
 public:
  static constexpr std::string_view folder = "/download_file/";

  /// Beyond `max_bytes`, the oldest make way.
  explicit Downloads(std::size_t max_bytes) : _max_bytes(max_bytes) {}

  /// Returns its path, which ends in its name.
  std::string add(std::string_view name, std::string content);
  std::optional<std::string> find(std::string_view path);

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    std::string folder;
    std::string content;
    Clock::time_point end;

    std::size_t bytes() const { return sizeof(Entry) + folder.size() + content.capacity(); }
  };

  void make_room(std::size_t bytes);

  std::size_t _max_bytes;
  std::mutex _mutex;
  std::deque<Entry> _entries;
  std::size_t _bytes = 0;
};

}  // namespace zoo::serve
