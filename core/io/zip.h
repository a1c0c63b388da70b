#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace zoo {

/// Reads a zip file. Whatever is wrong with it is an InputError.
class ZipFile {
 public:
  explicit ZipFile(const std::filesystem::path& path);

  const std::vector<std::string>& names() const { return _names; }
  /// Passes on an entry in pieces, and throws if it is over `max_bytes`.
  void read(const std::string& name, std::uint64_t max_bytes,
            const std::function<void(std::string_view)>& take);

  /// The same, for a reader that asks for each piece. One lasts until the next, and the last is empty.
  void open(const std::string& name, std::uint64_t max_bytes);
  std::string_view next_piece();

 private:
  std::unique_ptr<void, int (*)(void*)> _zip;
  std::vector<std::string> _names;
  std::string _entry;  // The open one.
  std::uint64_t _bytes = 0;
  std::uint64_t _max_bytes = 0;
  std::string _buffer;
};

}  // namespace zoo
