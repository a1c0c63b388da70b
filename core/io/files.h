#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace zoo {

namespace fs = std::filesystem;

/// An open file descriptor. A failure throws an error that names the file and the system's reason.
class File {
 public:
  /// Failing to open is the user's mistake: an InputError.
  static File open_for_reading(const fs::path& path, const std::string& name);
  static File open_for_reading(const fs::path& path) { return open_for_reading(path, path); }
  static File open(const fs::path& path, int flags);
  /// A file without a name, which vanishes with the process however that ends.
  static File temporary(const fs::path& folder);
  static File in_memory(std::string name);

  File(int descriptor, std::string name) : _descriptor(descriptor), _name(std::move(name)) {}
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  /// Returns what is there, at least a byte; 0 only at the end.
  std::size_t read(std::span<char> buffer) const;
  /// Fills all of `buffer`.
  void read_at(std::uint64_t offset, std::span<std::byte> buffer) const;
  void write(std::string_view bytes) const;
  void sync() const;
  /// Sends what was written on its way to the disk, so that `sync` has less to wait for.
  void begin_sync() const;
  std::uint64_t size() const;

  int descriptor() const { return _descriptor; }
  /// A path that opens this file again, even if it has no name.
  fs::path reopening_path() const;

 private:
  int _descriptor;
  std::string _name;
};

std::string_view as_chars(std::span<const std::byte> bytes);

std::string read_file(const fs::path& path);

enum class Sharing : std::uint8_t { Alone, Shared };

/// Makes the file if need be, and waits for its lock, which is held for as long as the result lives.
File wait_for_lock(const fs::path& path, Sharing sharing = Sharing::Alone);

/// Makes the names in it last.
void sync_folder(const fs::path& folder);

/// Creates the folder, unless it exists, for this user alone: a cache holds copies of private data.
void make_private_folder(const fs::path& folder);

/// Does that, and throws unless `bytes` more fit in it.
void require_space(const fs::path& folder, std::uint64_t bytes);

/// `--cache-dir`'s default: ZOO_CACHE_DIR, else $XDG_CACHE_HOME/zoo.
fs::path default_cache_dir();

/// The folder that an XDG variable names, else `fallback` in the home folder.
fs::path xdg_folder(const char* variable, const char* fallback);

/// A fresh folder that is removed with this object.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const fs::path& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return _path; }

 private:
  fs::path _path;
};

}  // namespace zoo
