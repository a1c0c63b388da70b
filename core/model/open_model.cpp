#include "core/model/open_model.h"

#include "core/import/import.h"
#include "core/model/resolve.h"

namespace zoo {

Checkpoint open_model(const std::string& model, const Extensions& extensions, const fs::path& cache_dir) {
  const std::string& source = extensions.pretrained.contains(model) ? extensions.pretrained.at(model) : model;
  if (is_foreign(source) && !extensions.shipped.contains(source)) {
    return import_model(source, extensions, cache_dir);
  }
  const auto shipped = extensions.shipped.find(source);
  if (shipped == extensions.shipped.end()) return Checkpoint::open_model(source);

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
