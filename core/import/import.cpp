#include "core/import/import.h"

#include <ATen/ATen.h>

#include <chrono>
#include <set>

#include "core/base/version.h"
#include "core/checkpoint/safetensors.h"
#include "core/import/hub.h"
#include "core/import/torch_file.h"
#include "core/model/resolve.h"
#include "zoo/log.h"

namespace zoo {
namespace {

constexpr std::uintmax_t max_small_file = std::uintmax_t{64} << 20U;
constexpr std::chrono::weeks keep_unused_imports{4};

class FolderOrHub : public ForeignModel {
 public:
  explicit FolderOrHub(const std::string& model) : _folder(model) {
    if (is_on_hub(model)) _hub.emplace(model);
  }

  std::string name() const { return _hub ? _hub->pinned_name() : fs::canonical(_folder).native(); }

  /// It changes when the model does.
  std::string identity() const {
    std::set<std::string> files;
    for (const fs::directory_entry& entry :
         _hub ? fs::directory_iterator() : fs::directory_iterator(_folder)) {
      if (entry.is_regular_file()) {
        files.insert(cat(entry.path().filename(), entry.file_size(), ' ',
                         entry.last_write_time().time_since_epoch().count()));
      }
    }
    return name() + join({files.begin(), files.end()});
  }

  std::optional<std::string> find_file(const std::string& name) override {
    const std::optional<fs::path> path = locate(name);
    if (path && fs::file_size(*path) > max_small_file) throw InputError(name + " is over 64 MB.");
    return path ? std::optional(read_file(*path)) : std::nullopt;
  }

  bool has_tensor(const std::string& name) override {
    if (_readers.empty()) open_weights();
    return _readers.contains(name);
  }

  at::Tensor tensor(const std::string& name) override {
    if (!has_tensor(name)) throw InputError(cat("it has no tensor ", quote(name), '.'));
    return _readers.at(name)().to(at::kFloat);
  }

  void keep(const std::string& name, const at::Tensor& value) override { kept[name] = value; }

  NamedTensors kept;

 private:
  std::optional<fs::path> locate(const std::string& name) const {
    if (name.find('/') != std::string::npos || name.starts_with('.')) {
      throw InputError(cat("it names the file ", quote(name), ", which is not one of its own."));
    }
    if (_hub) return _hub->find(name);
    return fs::is_regular_file(_folder / name) ? std::optional(_folder / name) : std::nullopt;
  }

  void open_weights() {
    std::vector<std::string> names{"model.safetensors", "model.safetensors.index.json", "pytorch_model.bin",
                                   "pytorch_model.bin.index.json"};
    if (_hub) {
      std::ranges::stable_partition(names, [&](const std::string& name) { return _hub->is_cached(name); });
    }
    const auto found =
        std::ranges::find_if(names, [&](const std::string& name) { return locate(name).has_value(); });
    if (found == names.end()) throw InputError("it has neither model.safetensors nor pytorch_model.bin.");
    std::set<std::string> parts;
    const Json index =
        found->ends_with(".json") ? Json::parse(file(*found)).at("weight_map") : Json{{"all", *found}};
    for (const Json& part : index) parts.insert(part.get<std::string>());
    for (const std::string& part : parts) {
      const std::optional<fs::path> path = locate(part);
      if (!path) throw InputError(cat("it lacks ", quote(part), '.'));
      add_weights(*path);
    }
  }

  void add_weights(const fs::path& path) {
    if (path.extension() == ".bin") {
      for (const auto& [name, value] : read_torch_file(path)) _readers[name] = [own = value] { return own; };
      return;
    }
    const auto weights = std::make_shared<SafetensorsFile>(path);
    for (const auto& entry : weights->entries()) {
      _readers[entry.first] = [weights, &entry] { return weights->read(entry.first); };
    }
  }

  fs::path _folder;
  std::optional<HubModel> _hub;
  std::map<std::string, std::function<at::Tensor()>> _readers;
};

const Importer& find_importer(const std::string& type, const Extensions& extensions) {
  std::vector<std::string> known;
  for (const Importer& importer : extensions.importers) {
    if (importer.model_type == type) return importer;
    known.push_back(importer.model_type);
  }
  throw InputError(cat("no plugin imports the model_type ", quote(type), ". They know ",
                       known.empty() ? "none" : join(known), '.'));
}

void write_import(FolderOrHub& source, const Extensions& extensions, const fs::path& target) {
  const std::string type = Json::parse(source.file("config.json")).value("model_type", "");
  const ImportedModel imported = find_importer(type, extensions).convert(source);
  const FamilyEntry& family = *extensions.families.at(imported.name.substr(0, imported.name.find('.')));
  const Settings settings =
      resolve_preset(family.spec, {.name = "its config.json", .values = imported.values});
  std::uint64_t bytes = 0;
  for (const auto& [name, tensor] : source.kept) bytes += tensor.nbytes();
  require_space(target.parent_path(), bytes);

  CheckpointWriter writer(target);
  Manifest manifest{.model = imported.name,
                    .family = family.spec.name,
                    .plugin = family.plugin,
                    .plugin_version = family.plugin_version,
                    .parents = {source.name()}};
  writer.add_streamed(Checkpoint::weights_file,
                      [&](const ByteSink& sink) { write_safetensors(source.kept, sink); });
  writer.add(Checkpoint::settings_file, to_yaml(imported.name, settings, false));
  writer.add(Checkpoint::source_file, source.name());
  for (const auto& [name, content] : imported.assets) {
    writer.add(name, content);
    manifest.assets.push_back(name);
  }
  writer.publish(manifest);
  inform("Imported ", source.name(), " into ", target.native());
}

void remove_unused_imports(const fs::path& folder) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.is_directory() &&
        entry.last_write_time(ignored) < fs::file_time_type::clock::now() - keep_unused_imports) {
      fs::remove_all(entry, ignored);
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
  return is_on_hub(model) || (has("config.json") && !has(Checkpoint::manifest_file) && !has("best"));
}

Checkpoint import_model(const std::string& model, const Extensions& extensions, const fs::path& cache_dir) {
  FolderOrHub source(model);
  std::string key = cat(version(), source.identity());
  for (const auto& [name, family] : extensions.families) key += cat(name, family->plugin_version);
  const fs::path target = cache_dir / "imported" / cat(std::hex, std::hash<std::string>()(key));
  const auto is_there = [&] { return fs::exists(target / Checkpoint::manifest_file); };
  if (!is_there()) {
    const File lock = wait_for_lock(target.native() + ".lock");
    remove_unused_imports(target.parent_path());
    const auto refusal = [&](const std::string& why) {
      return InputError(cat(model, " cannot be imported: ", why));
    };
    try {
      if (!is_there()) write_import(source, extensions, target);
    } catch (const InputError& error) {
      throw refusal(error.what());
    } catch (const Json::exception& error) {
      throw refusal(cat("one of its JSON files is not as expected: ", error.what()));
    } catch (const c10::Error& error) {
      throw refusal(cat("its tensors do not fit its config.json: ", error.what_without_backtrace()));
    }
  }
  std::error_code ignored;
  fs::last_write_time(target, fs::file_time_type::clock::now(), ignored);
  return Checkpoint(target);
}

}  // namespace zoo
