#pragma once

#include <functional>
#include <memory>

#include "core/io/files.h"

namespace zoo {

/// Takes the bytes of a file, in pieces.
using ByteSink = std::function<void(std::string_view)>;

/// A stretch of an open file: all of it, or one entry of an archive. It outlives the file's name.
struct FilePart {
  static FilePart whole(const fs::path& path);
  static FilePart in_memory(std::string_view bytes, const std::string& name);

  /// `place` counts from the part's start. Reading past its end is an InputError.
  void read_at(std::uint64_t place, std::span<std::byte> buffer) const;
  std::string read() const;
  void stream(const ByteSink& sink) const;

  std::shared_ptr<const File> file;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::string name;  ///< For messages.
};

}  // namespace zoo
