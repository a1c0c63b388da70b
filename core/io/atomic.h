#pragma once

#include <memory>
#include <ostream>

#include "core/io/files.h"

namespace zoo {

/// A file that appears whole at `commit`, or not at all. A name ending in .gz is compressed. A pipe or
/// device, and "-" for standard output, are written directly.
class AtomicFile {
 public:
  explicit AtomicFile(const fs::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  /// Throws on a failed write.
  std::ostream& stream();
  void commit();

 private:
  class Impl;
  std::unique_ptr<Impl> _impl;
};

void replace_file(const fs::path& path, std::string_view bytes);

/// Gives the finished folder `staged` the name `target` in one step. What was at `target` moves to
/// `retired`, or is deleted if that is empty.
void publish_folder(const fs::path& staged, const fs::path& target, const fs::path& retired = {});

/// Undoes a `publish_folder` that was killed half-way, on a file system that cannot swap two names.
void recover_folder(const fs::path& target);

}  // namespace zoo
