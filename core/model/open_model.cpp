#include "core/model/open_model.h"

#include "core/import/import.h"
#include "core/import/sources.h"
#include "core/model/resolve.h"
#include "core/store/pack.h"
#include "core/store/store.h"
#include "zoo/text.h"

namespace zoo {
namespace {

/// Nothing if it is a path, or meant as one.
std::optional<StoredModel> find_stored(const std::string& model) {
  const std::optional<ModelName> name = ModelName::match(model);
  if (std::error_code ignored; fs::exists(model, ignored)) return std::nullopt;
  if (!name) {
    if (model.find('@') != std::string::npos && !model.starts_with('/')) {
      ModelName::parse(model);  // It says why not.
    }
    return std::nullopt;
  }
  const Store store;
  if (model == name->repository() && !store.has_repository(*name)) return std::nullopt;
  return store.at(*name);
}

}  // namespace

std::string pin_if_stored(const std::string& model, const Extensions& extensions) {
  if (extensions.names_model(model) || is_on_hub(model)) return model;
  const std::optional<StoredModel> stored = find_stored(model);
  return stored ? stored->name.text() : model;
}

bool is_model_file(const std::string& path) {
  return is_pack(path) || is_zip_file(path);
}

Checkpoint open_model(const std::string& model, const Extensions& extensions, const fs::path& cache_dir) {
  const std::string& source = extensions.pretrained.contains(model) ? extensions.pretrained.at(model) : model;
  const auto shipped = extensions.shipped.find(source);
  if (shipped == extensions.shipped.end()) {
    if (is_pack(source)) return open_pack(source);
    if (is_foreign(source)) return import_model(source, extensions, cache_dir);
    if (const std::optional<StoredModel> stored = find_stored(source)) return Store().open(*stored);
    if (std::error_code ignored; fs::is_regular_file(source, ignored)) {
      throw InputError(cat(source,
                           " is a file, but neither a pack nor a zip of a model. The MODEL comes before its "
                           "inputs, and a compressed pack must be unpacked."));
    }
    return Checkpoint::open_model(source);
  }

  // Unpacked as an ordinary checkpoint, so that nothing else needs to know of the difference.
  const auto& [family, preset, weights] = shipped->second;
  const auto folder = std::make_shared<TemporaryFolder>(fs::temp_directory_path());
  CheckpointWriter writer(folder->path() / model);
  Manifest manifest{.model = model,
                    .family = family->spec.name,
                    .plugin = family->plugin,
                    .plugin_version = family->plugin_version};
  writer.add(Checkpoint::weights_file, weights->safetensors);
  writer.add(Checkpoint::settings_file, to_yaml(model, resolve_preset(family->spec, *preset), false));
  for (const auto& [name, bytes] : weights->assets) {
    writer.add(name, bytes);
    manifest.assets.push_back(name);
  }
  writer.publish(manifest);
  return Checkpoint(folder->path() / model, folder);
}

}  // namespace zoo
