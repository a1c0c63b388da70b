// Writing, replacing and deleting checkpoints. Whatever else a user has put in their folders stays.

#include <fcntl.h>
#include <unistd.h>

#include <optional>

#include "core/base/version.h"
#include "core/checkpoint/checkpoint.h"
#include "core/io/atomic.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

std::optional<Manifest> find_manifest(const fs::path& folder) {
  if (!fs::exists(folder / Checkpoint::manifest_file)) return std::nullopt;
  try {
    return Checkpoint(folder).manifest();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// The files of the checkpoint in `folder`. The manifest is last, so that it outlives those that it lists.
std::vector<std::string> own_files(const fs::path& folder) {
  std::vector<std::string> names;
  if (const std::optional<Manifest> manifest = find_manifest(folder)) {
    for (const auto& [name, entry] : manifest->files) {
      if (is_plain_name(name)) names.push_back(name);
    }
    names.emplace_back(Checkpoint::manifest_file);
  }
  return names;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

/// Moves what a user put beside the replaced checkpoint in `old` to the same place in `target`.
void hand_over(const fs::path& old, const fs::path& target) {
  const std::vector<std::string> own = own_files(old);
  for (const fs::path& entry : entries_of(old)) {
    if (std::ranges::count(own, entry.filename().native()) > 0) continue;
    fs::path place = target / entry.filename();
    // Without a manifest, what has the name of a checkpoint's file is what is left of one.
    if (own.empty() && fs::exists(place)) continue;
    while (fs::exists(fs::symlink_status(place))) place += "~";
    fs::rename(entry, place);
  }
}

}  // namespace

bool holds_checkpoint(const fs::path& folder) {
  return find_manifest(folder).has_value();
}

void remove_checkpoint(const fs::path& folder) {
  if (fs::is_symlink(folder)) return;
  const std::vector<std::string> names = own_files(folder);
  for (const std::string& name : names) fs::remove(folder / name);
  if (!names.empty()) rmdir(folder.c_str());  // Unless something else is in it.
}

void recover_checkpoint(const fs::path& target) {
  recover_folder(target);
  const fs::path staged = staging_folder(target);
  if (!fs::exists(staged)) return;
  // With a manifest it is whole, and may be the replaced one.
  if (fs::exists(staged / Checkpoint::manifest_file) && fs::is_directory(target)) hand_over(staged, target);
  fs::remove_all(staged);
}

void move_checkpoint(const fs::path& folder, const fs::path& target) {
  recover_checkpoint(target);
  fs::rename(folder, staging_folder(target));
  publish_folder(target);
  recover_checkpoint(target);
}

CheckpointWriter::CheckpointWriter(const fs::path& target)
    : _target(fs::is_symlink(target) ? fs::weakly_canonical(target) : target),
      _staging(staging_folder(_target)) {
  recover_checkpoint(_target);
  fs::create_directories(_staging);
}

CheckpointWriter::~CheckpointWriter() {
  std::error_code ignored;
  if (!_is_complete) fs::remove_all(_staging, ignored);
}

void CheckpointWriter::add(const std::string& name, std::string_view bytes) {
  add_streamed(name, [&](const ByteSink& sink) { sink(bytes); });
}

void CheckpointWriter::add_streamed(const std::string& name,
                                    const std::function<void(const ByteSink&)>& produce) {
  if (!is_plain_name(name)) {
    throw std::logic_error(cat("a checkpoint cannot hold a file named ", quote(name)));
  }
  const File& file = _unsynced.emplace_back(File::open(_staging / name, O_WRONLY | O_CREAT | O_EXCL));
  inherit_permissions(file, _target / name);
  Checksummer checksum;
  produce([&](std::string_view bytes) {
    checksum.add(bytes);
    file.write(bytes);
  });
  _entries[name] = checksum.result();
  // Starting every file's write-back before waiting for any lets one journal commit serve them all.
  file.begin_sync();
}

void CheckpointWriter::publish(Manifest manifest, const fs::path& retired) {
  manifest.zoo_version = version();
  manifest.files = _entries;
  add(Checkpoint::manifest_file, to_text(manifest_json(manifest), 2));
  for (const File& file : std::exchange(_unsynced, {})) file.sync();
  _is_complete = true;
  publish_folder(_target);
  if (!fs::exists(_staging)) return;

  hand_over(_staging, _target);
  if (!retired.empty()) remove_checkpoint(retired);
  // A folder that is still there is the user's, or holds files of theirs.
  if (!retired.empty() && !fs::exists(retired)) fs::rename(_staging, retired);
  fs::remove_all(_staging);
}

}  // namespace zoo
