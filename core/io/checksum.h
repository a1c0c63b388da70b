#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "core/io/file_part.h"

struct XXH3_state_s;

namespace zoo {

struct Checksum {
  std::uint64_t bytes = 0;
  std::string xxh3;
};

class Checksummer {
 public:
  Checksummer();

  void add(std::string_view bytes);
  Checksum result() const;

 private:
  std::shared_ptr<XXH3_state_s> _state;
  std::uint64_t _bytes = 0;
};

Checksum checksum_of(const FilePart& part);
Checksum checksum_of(const std::filesystem::path& path);

/// Throws an InputError that says that the file is damaged.
void require_checksum(const FilePart& file, const Checksum& found, const Checksum& saved);

}  // namespace zoo
