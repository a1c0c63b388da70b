#include "core/store/store.h"

#include <algorithm>
#include <set>

#include "core/io/digest.h"
#include "core/io/shallow_json.h"
#include "zoo/atomic_file.h"
#include "zoo/log.h"

namespace zoo {
namespace {

constexpr const char* index_file = "index.json";
constexpr const char* index_lock = "index.lock";
constexpr const char* blobs_lock = "blobs.lock";
/// Room for the index, so that `remove` works on a full disk.
constexpr const char* reserve_file = "reserve";
constexpr std::size_t reserve_bytes = std::size_t{256} << 10U;
constexpr const char* name_key = "org.opencontainers.image.ref.name";

std::string hex_of(const Blob& blob) {
  return blob.digest.substr(blob.digest.find(':') + 1);
}

/// Its tag if it has one, and else its digest.
ModelName shortest(ModelName name) {
  if (!name.tag.empty()) name.digest.clear();
  return name;
}

InputError damaged_model(const StoredModel& model, const std::string& file) {
  return InputError(cat(shortest(model.name).text(), " is damaged in the store: its ", file,
                        " is missing or has changed. Add or pull it again."));
}

void refuse_move(const StoredModel& holder) {
  throw InputError(cat(shortest(holder.name).text(), " already names another model (",
                       holder.artifact.digest.substr(0, 19),
                       "). Choose another tag, or add --overwrite to move it."));
}

}  // namespace

fs::path Store::default_folder() {
  return xdg_folder("XDG_DATA_HOME", ".local/share") / "zoo" / "models";
}

std::vector<StoredModel> Store::list() const {
  std::vector<StoredModel> models;
  const fs::path path = _folder / index_file;
  if (std::error_code ignored; !fs::exists(path, ignored)) return models;
  try {
    const Json index = parse_shallow_json(read_file(path));
    for (const Json& entry : index.at("manifests")) {
      StoredModel& model = models.emplace_back(StoredModel{
          ModelName::parse(entry.at("annotations").at(name_key).get<std::string>()), parse_blob(entry)});
      model.name.digest = model.artifact.digest;
    }
  } catch (const Json::exception&) {
    throw InputError(
        path.native() +
        " is damaged, so no stored model can be found. Restore it; or delete it, and add them again.");
  }
  return models;
}

std::vector<StoredModel> Store::find(const ModelName& name) const {
  std::vector<StoredModel> models = list();
  std::erase_if(models, [&](const StoredModel& model) {
    const bool fits =
        name.digest.empty() ? model.name.tag == name.tag : model.name.digest.starts_with(name.digest);
    return !fits || model.name.repository() != name.repository();
  });
  return models;
}

StoredModel Store::at(const ModelName& name) const {
  if (const std::vector<StoredModel> found = find(name); !found.empty()) {
    if (std::ranges::count(found, found[0].artifact, &StoredModel::artifact) != std::ssize(found)) {
      throw InputError(name.text() + " fits several models. Give more of the digest.");
    }
    StoredModel model = found[0];
    model.name.tag = name.tag;
    return model;
  }
  std::vector<std::string> versions;
  std::vector<std::string> all;
  for (const StoredModel& model : list()) {
    all.push_back(shortest(model.name).text());
    const bool is_digest_alone = model.name.digest.starts_with(name.text());
    if (model.name.repository() == name.repository() || is_digest_alone) versions.push_back(all.back());
  }
  throw InputError(
      cat("no model is stored as ", name.text(), '.',
          versions.empty() ? did_you_mean(name.text(), all) : cat(" There is ", join(versions, ", ", 8), '.'),
          name.host.empty() ? "" : cat(" To fetch it: zoo pull ", name.text())));
}

bool Store::has_repository(const ModelName& name) const {
  return std::ranges::any_of(
      list(), [&](const StoredModel& model) { return model.name.repository() == name.repository(); });
}

std::string Store::read_artifact(const StoredModel& model) const {
  if (model.artifact.bytes > Artifact::max_text_bytes || !has(model.artifact)) {
    throw damaged_model(model, "list of files");
  }
  return read_file(path_of(model.artifact));
}

Checkpoint Store::open(const StoredModel& model) const {
  const std::string name = model.name.text();
  CheckpointFiles files;
  for (const auto& [file, blob] : Artifact::parse(read_artifact(model), name).files) {
    // The manifest has the checksums of the others.
    if (file == Checkpoint::manifest_file ? !has(blob) : !fs::exists(path_of(blob))) {
      throw damaged_model(model, file);
    }
    files[file] = FilePart::whole(path_of(blob));
    files[file].name = cat(file, " of ", shortest(model.name).text());
  }
  return {name, std::move(files)};
}

bool Store::has(const Blob& blob) const {
  if (std::error_code ignored; fs::file_size(path_of(blob), ignored) != blob.bytes) return false;
  Hasher hasher;
  FilePart::whole(path_of(blob)).stream([&](std::string_view bytes) { hasher.add(bytes); });
  return hasher.result() == hex_of(blob);
}

std::uint64_t Store::remove(const std::vector<StoredModel>& models) const {
  if (!fs::exists(_folder)) return 0;
  // No writer is at work, so the index stands still too.
  const File lock = wait_for_lock(_folder / blobs_lock);
  std::vector<StoredModel> kept = list();
  std::erase_if(kept, [&](const StoredModel& stored) {
    return std::ranges::any_of(
        models, [&](const StoredModel& gone) { return gone.name.text() == stored.name.text(); });
  });
  fs::remove(_folder / reserve_file);
  write_index(kept);

  std::set<fs::path> needed;
  for (const StoredModel& model : kept) {
    try {
      needed.insert({path_of(model.artifact), path_of(Blob::of(Artifact::config))});
      for (const auto& [name, blob] : Artifact::parse(read_artifact(model), model.name.text()).files) {
        needed.insert(path_of(blob));
      }
    } catch (const InputError& error) {
      warn("no space is freed while it is unknown which files are in use: ", error.what());
      return 0;
    }
  }
  std::uint64_t freed = 0;
  for (const fs::path& folder : {blobs_folder(), incoming_folder()}) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      if (needed.contains(entry.path()) || !entry.is_regular_file()) continue;
      freed += entry.file_size();
      fs::remove(entry.path());
    }
  }
  return freed;
}

fs::path Store::path_of(const Blob& blob) const {
  return blobs_folder() / hex_of(blob);
}

void Store::write_index(std::vector<StoredModel> models) const {
  std::ranges::sort(models, {}, [](const StoredModel& model) {
    return std::pair(model.name.repository(), model.name.text());
  });
  Json entries = Json::array();
  for (const StoredModel& model : models) {
    entries.emplace_back(describe_blob(model.artifact, Artifact::media_type))["annotations"] = {
        {name_key, shortest(model.name).text()}};
  }
  replace_file(_folder / index_file, to_text({{"schemaVersion", 2}, {"manifests", entries}}, 2));
}

StoreWriter::StoreWriter(Store store)
    : _store(std::move(store)), _lock([&] {
        make_private_folder(_store._folder);
        return wait_for_lock(_store._folder / blobs_lock, Sharing::Shared);
      }()) {
  fs::create_directories(_store.blobs_folder());
  fs::create_directories(_store.incoming_folder());
  if (!fs::exists(_store._folder / reserve_file)) {
    replace_file(_store._folder / reserve_file, std::string(reserve_bytes, ' '));
  }
  const fs::path marker = _store._folder / "oci-layout";
  if (!fs::exists(marker)) replace_file(marker, to_text({{"imageLayoutVersion", "1.0.0"}}));
}

Blob StoreWriter::add(std::string_view bytes) const {
  Blob blob = Blob::of(bytes);
  if (!_store.has(blob)) replace_file(_store.path_of(blob), bytes);
  return blob;
}

void StoreWriter::add(const Parcel& parcel, const Artifact& artifact) const {
  for (const auto& [name, blob] : artifact.files) {
    if (_store.has(blob)) continue;
    require_space(_store._folder, blob.bytes);
    AtomicFile file(_store.path_of(blob));
    parcel.items.at(name).stream([&](std::string_view bytes) { file.stream() << bytes; });
    file.commit();
  }
}

fs::path StoreWriter::partial_path_of(const Blob& blob) const {
  return _store.incoming_folder() / hex_of(blob);
}

void StoreWriter::require_free(const ModelName& name, const Blob& artifact) const {
  for (const StoredModel& holder : _store.find({name.host, name.path, name.tag})) {
    if (!name.tag.empty() && holder.artifact != artifact) refuse_move(holder);
  }
}

StoredModel StoreWriter::name(ModelName name, std::string_view artifact, bool may_move) const {
  add(Artifact::config);
  const Blob blob = add(artifact);
  name.digest = blob.digest;
  const StoredModel named{name, blob};
  const Checkpoint model = _store.open(named);
  for (const auto& [file, checksum] : model.manifest().files) model.unverified(file);
  sync_folder(_store.blobs_folder());

  const File lock = wait_for_lock(_store._folder / index_lock);
  if (!may_move) require_free(name, blob);
  std::vector<StoredModel> models = _store.list();
  for (StoredModel& other : models) {
    if (other.name.repository() == name.repository() && other.name.tag == name.tag) other.name.tag.clear();
  }
  models.push_back(named);
  // An entry without a tag is only for a model that has no other.
  std::ranges::stable_partition(models, [](const StoredModel& one) { return !one.name.tag.empty(); });
  std::set<std::string> seen;
  std::erase_if(models, [&](const StoredModel& one) {
    return !seen.insert(one.name.repository() + one.name.digest).second && one.name.tag.empty();
  });
  _store.write_index(std::move(models));
  return named;
}

}  // namespace zoo
