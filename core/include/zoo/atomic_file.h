#pragma once

#include <filesystem>
#include <memory>
#include <ostream>
#include <string_view>

namespace zoo {

/// A file that appears whole at `commit`, or not at all. A name ending in .gz is compressed, in BGZF's
/// blocks, which gzip reads and tabix can index. A pipe or device, and "-" for standard output, are written
/// directly. It keeps the owner and permissions of a file that it replaces.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path) : AtomicFile(path, path.extension() == ".gz") {}
  AtomicFile(const std::filesystem::path& path, bool is_compressed);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  /// Throws on a failed write.
  std::ostream& stream();
  /// Lets only its owner read it.
  void make_private();
  /// For a large copy whose original stays: `commit` does not wait for the disk, so a power cut may damage
  /// it.
  void skip_sync();
  void commit();

 private:
  class Impl;
  std::unique_ptr<Impl> _impl;
};

void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace zoo
