#include "core/store/parcel.h"

#include <future>

#include "core/io/digest.h"
#include "zoo/text.h"

namespace zoo {

Parcel::Item Parcel::Item::of(const std::string& name, std::string_view text) {
  const FilePart file = FilePart::in_memory(text, name);
  return {file, checksum_of(file)};
}

void Parcel::Item::stream(const ByteSink& sink) const {
  std::future<Checksum> found = std::async(std::launch::async, [&] { return checksum_of(file); });
  file.stream(sink);
  require_checksum(file, found.get(), checksum);
}

Blob Parcel::Item::hash() const {
  Hasher hasher;
  stream([&](std::string_view bytes) { hasher.add(bytes); });
  return {"sha256:" + hasher.result(), file.bytes};
}

Parcel::Parcel(const Checkpoint& model, std::map<std::string, Item> more) : items(std::move(more)) {
  const bool is_changed = !items.empty();
  Manifest manifest = model.manifest();
  if (!manifest.files.contains(Checkpoint::weights_file)) {
    throw InputError(model.place().native() + " is only for resuming a run with folds. Use its best/.");
  }
  for (const char* name : {Checkpoint::trainer_state_file, Checkpoint::progress_file}) {
    manifest.files.erase(name);
  }
  for (const auto& [name, checksum] : manifest.files) {
    items.emplace(name, Item{model.unverified(name), checksum});
  }
  if (items.size() >= max_files) {
    throw InputError(cat(model.place().native(), " has over ", max_files, " files, the limit for sharing."));
  }

  for (const auto& [name, item] : items) manifest.files[name] = item.checksum;
  // What has travelled before keeps its bytes, and so its digest.
  const bool is_as_it_came =
      !model.is_folder() && !is_changed && manifest.files.size() == model.manifest().files.size();
  items[Checkpoint::manifest_file] =
      Item::of(Checkpoint::manifest_file, is_as_it_came ? model.unverified(Checkpoint::manifest_file).read()
                                                        : to_text(manifest_json(manifest), 2));
}

Artifact Parcel::describe() const {
  Artifact artifact;
  for (const auto& [name, item] : items) artifact.files[name] = item.hash();
  return artifact;
}

}  // namespace zoo
