#include "core/checkpoint/checkpoint.h"

#include "core/base/format.h"
#include "core/base/version.h"
#include "core/io/shallow_json.h"
#include "core/settings/builder.h"
#include "zoo/outputs.h"
#include "zoo/text.h"

namespace zoo {

namespace {

constexpr std::uintmax_t max_manifest_bytes = std::size_t{1} << 20U;

Manifest parse_manifest(const FilePart& file) {
  const fs::path path = file.name;
  if (file.bytes > max_manifest_bytes) {
    throw InputError(cat(path.native(), " is too big for a manifest."));
  }
  try {
    const Json json = parse_shallow_json(file.read());
    if (const int format = json.at("format"); format > Manifest::difference_format) {
      throw InputError(cat(path.parent_path().native(), " is in checkpoint format ", format, ", and zoo ",
                           version(), " reads up to ", Manifest::difference_format, ". Use a newer zoo."));
    }
    Manifest manifest{.zoo_version = json.at("zoo"),
                      .model = json.at("model"),
                      .family = json.at("family"),
                      .plugin = json.at("plugin").at("name"),
                      .plugin_version = json.at("plugin").at("version"),
                      .parents = json.at("parents"),
                      .step = json.at("step"),
                      .scores = json.at("scores"),
                      .assets = json.at("assets"),
                      .inputs = json.value("inputs", Statements()),
                      .data = json.value("data_xxh3", DataHashes())};
    for (const auto& [name, entry] : json.at("files").items()) {
      manifest.files[name] = {entry.at("bytes"), entry.at("xxh3")};
    }
    if (json.at("format") == Manifest::difference_format) {
      const Json& parent = json.at("differs_from");
      manifest.differs_from = Manifest::Parent{.name = parent.at("model"),
                                               .weights = {parent.at("bytes"), parent.at("xxh3")},
                                               .plugin_version = parent.at("plugin_version")};
    }
    return manifest;
  } catch (const Json::exception&) {
    throw InputError(cat(path.native(), " is damaged: it is not a whole manifest."));
  }
}

}  // namespace

bool is_plain_name(const std::string& name) {
  return !name.empty() && !name.starts_with('.') && name.find_first_of("/\\") == std::string::npos &&
         printable(name) == name;
}

Json manifest_json(const Manifest& manifest) {
  Json files = Json::object();
  for (const auto& [name, entry] : manifest.files) {
    files[name] = {{"bytes", entry.bytes}, {"xxh3", entry.xxh3}};
  }
  Json json{{"format", manifest.differs_from ? Manifest::difference_format : Manifest::current_format},
            {"zoo", manifest.zoo_version},
            {"model", manifest.model},
            {"family", manifest.family},
            {"plugin", {{"name", manifest.plugin}, {"version", manifest.plugin_version}}},
            {"parents", manifest.parents},
            {"step", manifest.step},
            {"scores", manifest.scores},
            {"inputs", manifest.inputs},
            {"data_xxh3", manifest.data},
            {"assets", manifest.assets},
            {"files", files}};
  if (const auto& parent = manifest.differs_from) {
    json["differs_from"] = {{"model", parent->name},
                            {"bytes", parent->weights.bytes},
                            {"xxh3", parent->weights.xxh3},
                            {"plugin_version", parent->plugin_version}};
  }
  return json;
}

Checkpoint::Checkpoint(fs::path folder, std::shared_ptr<const TemporaryFolder> owner)
    : _place(std::move(folder)), _owner(std::move(owner)) {
  if (const std::string why = explain_bad_path(_place); !why.empty()) throw InputError(why);
  if (!fs::is_regular_file(_place / manifest_file)) {
    throw InputError(cat(_place.native(), " is not a model, or is damaged: it has no ", manifest_file,
                         ". Name a folder that zoo train wrote."));
  }
  _manifest = parse_manifest(FilePart::whole(_place / manifest_file));
  for (const auto& [name, entry] : _manifest.files) note_reading(_place / name);
}

Checkpoint::Checkpoint(const std::string& name, CheckpointFiles files)
    : _place(name), _files(std::move(files)) {
  if (!_files.contains(manifest_file)) {
    throw InputError(cat(name, " is not a model, or is damaged: it has no ", manifest_file, '.'));
  }
  _manifest = parse_manifest(_files.at(manifest_file));
}

Checkpoint Checkpoint::open_model(const fs::path& model) {
  std::error_code ignored;
  const bool is_run = !fs::exists(model / manifest_file, ignored) && fs::exists(model / "best", ignored);
  if (!is_run && fs::exists(model / "last" / folds_file, ignored)) {
    throw InputError(cat(model.native(),
                         " has no model until its folds are finished. Go on with: zoo train --resume -o ",
                         shell_word(model.native())));
  }
  return Checkpoint(is_run ? model / "best" : model);
}

std::string Checkpoint::name() const {
  if (is_imported()) return read(source_file);
  if (!is_folder()) return _place;
  return _owner ? _manifest.model : fs::absolute(_place).native();
}

FilePart Checkpoint::unverified(const std::string& name) const {
  const fs::path path = _place / name;
  if (name == manifest_file && !is_folder()) return _files.at(name);
  const auto listed = _manifest.files.find(name);
  if (listed == _manifest.files.end() || !is_plain_name(name)) {
    throw InputError(cat(_place.native(), " is damaged: its manifest lists no file ", quote(name), '.'));
  }
  if (is_folder() ? !fs::is_regular_file(path) : !_files.contains(name)) {
    throw InputError(cat(path.native(), " is missing, so the checkpoint is damaged."));
  }
  FilePart file = is_folder() ? FilePart::whole(path) : _files.at(name);
  if (file.bytes != listed->second.bytes) {
    throw InputError(
        cat(path.native(), " is damaged: it has ", file.bytes, " bytes, not ", listed->second.bytes, '.'));
  }
  return file;
}

FilePart Checkpoint::verified(const std::string& name) const {
  FilePart file = unverified(name);
  require_checksum(file, checksum_of(file), _manifest.files.at(name));
  return file;
}

void Checkpoint::verify_all() const {
  for (const auto& [name, entry] : _manifest.files) verified(name);
}

Assets Checkpoint::assets() const {
  Assets assets;
  for (const std::string& name : _manifest.assets) assets[name] = read(name);
  return assets;
}

}  // namespace zoo
