#include "core/import/import.h"

#include <ATen/ATen.h>
#include <malloc.h>

#include <chrono>

#include "core/base/json.h"
#include "core/base/version.h"
#include "core/import/hub.h"
#include "core/import/sources.h"
#include "core/memory/allocator.h"
#include "core/recipe/defaults.h"
#include "zoo/log.h"
#include "zoo/pattern.h"

namespace zoo {
namespace {

constexpr std::chrono::weeks keep_unused_imports{4};
constexpr int import_format = 4;  // Raise it when an importer would make something else of the same files.
constexpr const char* sought_file = "source_files.json";

void write_import(ModelSource& source, const Extensions& extensions, const fs::path& target) {
  const ImportedModel imported = source.convert(extensions);
  const FamilyEntry& family = *extensions.families.at(imported.name.substr(0, imported.name.find('.')));
  const Settings settings = resolve_preset(family.spec, {.name = "its settings", .values = imported.values});
  require_space(target.parent_path(), source.kept_bytes());

  CheckpointWriter writer(target);
  Manifest manifest{.model = imported.name,
                    .family = family.spec.name,
                    .plugin = family.plugin,
                    .plugin_version = family.plugin_version,
                    .parents = {source.name()}};
  writer.add_streamed(Checkpoint::weights_file, [&](const ByteSink& sink) { source.write_kept(sink); });
  writer.add(Checkpoint::settings_file, to_yaml(imported.name, settings, false));
  writer.add(Checkpoint::source_file, source.name());
  writer.add(sought_file, to_text(source.conclude()));
  for (const auto& [name, content] : imported.assets) {
    writer.add(name, content);
    manifest.assets.push_back(name);
  }
  writer.publish(manifest);
  fs::permissions(target, fs::perms::owner_all);  // The model may be private, in a cache that is not.
  inform("Imported ", source.name(), " into ", target.native());
}

/// `--cache-dir` may be any folder of the user's, so an import is known by its name and its manifest.
bool is_own_import(const fs::path& folder) {
  return !Pattern("^[0-9a-f]{12,16}$").find_all(folder.filename().native()).empty() &&
         !fs::is_symlink(folder) && holds_checkpoint(folder) && Checkpoint(folder).is_imported();
}

void remove_unused_imports(const fs::path& folder) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.last_write_time(ignored) < fs::file_time_type::clock::now() - keep_unused_imports &&
        is_own_import(entry)) {
      remove_checkpoint(entry);
    }
  }
}

}  // namespace

ForeignModel::~ForeignModel() = default;

std::string ForeignModel::file(const std::string& name) {
  std::optional<std::string> bytes = find_file(name);
  if (!bytes) throw InputError(cat("it has no ", name, '.'));
  return *std::move(bytes);
}

bool is_foreign(const std::string& model) {
  std::error_code ignored;
  const auto has = [&](const char* name) { return fs::exists(fs::path(model) / name, ignored); };
  return is_on_hub(model) || is_zip_file(model) ||
         ((has("config.json") || has(lightning_settings)) && !has(Checkpoint::manifest_file) && !has("best"));
}

Checkpoint import_model(const std::string& model, const Extensions& extensions, const fs::path& cache_dir) {
  const std::unique_ptr<ModelSource> source = open_source(model, cache_dir);
  std::string key = cat(version(), import_format, source->identity());
  for (const auto& [name, family] : extensions.families) key += cat(name, family->plugin_version);
  const fs::path target = cache_dir / "imported" / cat(std::hex, std::hash<std::string>()(key));
  const auto stands = [&] {
    return fs::exists(target / Checkpoint::manifest_file) &&
           source->revisit(Json::parse(Checkpoint(target).read(sought_file)).get<SoughtFiles>());
  };
  if (!stands()) {
    make_private_folder(target.parent_path());
    const File lock = wait_for_lock(target.native() + ".lock");
    remove_unused_imports(target.parent_path());
    try {
      if (!stands()) write_import(*source, extensions, target);
    } catch (const InputError& error) {
      throw InputError(cat(model, " cannot be imported: ", error.what(), source->caveat()));
    }
    // The command goes on with as much of --memory as if it had found the import.
    release_tensor_cache();
    malloc_trim(0);
  }
  std::error_code ignored;
  fs::last_write_time(target, fs::file_time_type::clock::now(), ignored);
  return Checkpoint(target);
}

}  // namespace zoo
