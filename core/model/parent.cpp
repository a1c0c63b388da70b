#include "core/model/parent.h"

#include <fcntl.h>
#include <unistd.h>

#include <string_view>
#include <system_error>
#include <utility>

#include "core/base/format.h"
#include "core/model/open_model.h"
#include "zoo/atomic_file.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

/// A checkpoint lies at most this deep in its run: checkpoints/set-aside-1/step-5.
constexpr int deepest_in_run = 3;

ParentWeights own_weights(const Checkpoint& whole) {
  // Otherwise it is an import or a plugin's, which can be made again.
  const bool is_users_folder = whole.is_folder() && whole.name() == fs::absolute(whole.place());
  std::string name = whole.is_folder() ? whole.name() : whole.place().native();
  if (is_users_folder) name = fs::canonical(whole.place());
  FilePart file = whole.verified(Checkpoint::weights_file);
  const Manifest& manifest = whole.manifest();
  return {{std::move(name), manifest.files.at(Checkpoint::weights_file), manifest.plugin_version},
          std::move(file),
          is_users_folder};
}

/// In the checkpoint, or in the run around it.
std::optional<FilePart> find_kept_weights(const Checkpoint& checkpoint, const Checksum& wanted) {
  const Manifest& manifest = checkpoint.manifest();
  if (const auto listed = manifest.files.find(Checkpoint::parent_file);
      listed != manifest.files.end() && listed->second.xxh3 == wanted.xxh3) {
    return checkpoint.verified(Checkpoint::parent_file);
  }
  if (!checkpoint.is_folder()) return std::nullopt;
  fs::path folder = fs::canonical(checkpoint.place());
  for (int level = 0; level <= deepest_in_run; ++level, folder = folder.parent_path()) {
    const fs::path path = folder / Checkpoint::parent_file;
    if (std::error_code ignored; fs::file_size(path, ignored) != wanted.bytes) continue;
    if (FilePart file = FilePart::whole(path); checksum_of(file).xxh3 == wanted.xxh3) return file;
  }
  return std::nullopt;
}

}  // namespace

ParentWeights ParentWeights::of(const Checkpoint& checkpoint, const Extensions& extensions,
                                const fs::path& cache_dir) {
  const std::optional<Manifest::Parent>& record = checkpoint.manifest().differs_from;
  if (!record) return own_weights(checkpoint);
  if (std::optional<FilePart> kept = find_kept_weights(checkpoint, record->weights)) {
    return {*record, *std::move(kept), /*may_vanish=*/true};
  }
  std::string trouble = "has other weights now.";
  try {
    ParentWeights found = own_weights(open_model(record->name, extensions, cache_dir));
    if (found.record.weights.xxh3 == record->weights.xxh3) return found;
  } catch (const InputError& error) {
    trouble = cat("cannot be opened: ", error.what());
  }
  throw InputError(cat(checkpoint.place().native(), " holds only its difference from ",
                       printable(record->name), ", which ", trouble,
                       " Put back the model that it was trained from, or write that one's ",
                       "present name under \"differs_from\" in the checkpoint's ", Checkpoint::manifest_file,
                       ". 'zoo export' and 'zoo pack' make a model that needs no other."));
}

void ParentWeights::keep_in(const fs::path& run) const {
  const fs::path path = run / Checkpoint::parent_file;
  if (!may_vanish || fs::exists(path)) return;
  // zoo replaces a checkpoint's files and never changes them, so a link is as safe as a copy.
  if (file.bytes == file.file->size() &&
      linkat(AT_FDCWD, file.file->reopening_path().c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0) {
    return;
  }
  AtomicFile copy(path);
  file.stream([&](std::string_view bytes) { copy.stream() << bytes; });
  copy.commit();
}

std::optional<ParentWeights> parent_to_carry(const Checkpoint& checkpoint, const Extensions& extensions,
                                             const fs::path& cache_dir) {
  const Manifest& manifest = checkpoint.manifest();
  if (!manifest.differs_from || manifest.files.contains(Checkpoint::parent_file)) return std::nullopt;
  return ParentWeights::of(checkpoint, extensions, cache_dir);
}

}  // namespace zoo
