#include "core/oci/sightings.h"

#include <fstream>

namespace zoo::oci {
namespace {

fs::path note_of(const fs::path& cache_dir, const ModelName& name, const Blob& blob) {
  return cache_dir / "registries" / name.host / blob.digest;
}

}  // namespace

// A note is only a hint, so one that cannot be written or read costs no more than an upload.
void note_sighting(const fs::path& cache_dir, const ModelName& name, const Blob& blob) {
  const fs::path note = note_of(cache_dir, name, blob);
  try {
    make_private_folder(cache_dir);
    fs::create_directories(note.parent_path());
  } catch (const std::system_error&) {
    return;
  }
  std::ofstream(note) << name.path;
}

std::optional<std::string> last_sighting(const fs::path& cache_dir, const ModelName& name, const Blob& blob) {
  std::string path;
  std::ifstream(note_of(cache_dir, name, blob)) >> path;
  return path.empty() || path == name.path ? std::nullopt : std::optional(path);
}

}  // namespace zoo::oci
