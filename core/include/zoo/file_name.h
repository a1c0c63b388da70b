#pragma once

#include <filesystem>

namespace zoo {

/// "a.csv" for data/a.csv.gz, and for data/a.csv.
inline std::filesystem::path name_without_gz(const std::filesystem::path& file) {
  return file.extension() == ".gz" ? file.stem() : file.filename();
}

}  // namespace zoo
