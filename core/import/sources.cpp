#include "core/import/sources.h"

#include <ATen/ATen.h>

#include <fstream>
#include <set>

#include "core/base/json.h"
#include "core/checkpoint/safetensors.h"
#include "core/import/hub.h"
#include "core/import/torch_file.h"
#include "core/io/zip.h"
#include "zoo/record_cache.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr std::uintmax_t max_small_file = std::uintmax_t{64} << 20U;

class FolderOrHub : public ModelSource {
 public:
  explicit FolderOrHub(const std::string& model) : _folder(model) {
    if (is_on_hub(model)) _hub.emplace(model);
  }

  std::string name() const override { return _hub ? _hub->pinned_name() : fs::canonical(_folder).native(); }

  std::string identity() const override {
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

  const Importer& choose(const std::vector<Importer>& importers) override {
    const std::string type = Json::parse(file("config.json")).value("model_type", "");
    std::vector<std::string> known;
    for (const Importer& importer : importers) {
      if (!importer.marker.empty()) continue;
      if (importer.model_type == type) return importer;
      known.push_back(importer.model_type);
    }
    throw InputError(cat("no plugin imports the model_type ", quote(type), ". They know ",
                         known.empty() ? "none" : join(known), '.'));
  }

 private:
  std::optional<fs::path> locate(const std::string& name) const {
    if (name.find('/') != std::string::npos || name.starts_with('.')) {
      throw InputError(cat("it names the file ", quote(name), ", which is not one of its own."));
    }
    if (_hub) return _hub->find(name);
    return fs::is_regular_file(_folder / name) ? std::optional(_folder / name) : std::nullopt;
  }

  std::optional<std::string> read_small_file(const std::string& name) override {
    const std::optional<fs::path> path = locate(name);
    if (path && fs::file_size(*path) > max_small_file) throw InputError(name + " is over 64 MB.");
    return path ? std::optional(read_file(*path)) : std::nullopt;
  }

  void open_weights() override {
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

  fs::path _folder;
  std::optional<HubModel> _hub;
};

class ZippedModel : public ModelSource {
 public:
  ZippedModel(fs::path path, fs::path cache_dir) : _path(std::move(path)), _cache_dir(std::move(cache_dir)) {}

  std::string name() const override { return fs::canonical(_path); }
  std::string identity() const override { return name() + fingerprint(_path); }

  const Importer& choose(const std::vector<Importer>& importers) override {
    const ZipFile zip(_path);
    std::vector<std::string> known;
    for (const Importer& importer : importers) {
      if (importer.marker.empty()) continue;
      if (std::ranges::count(zip.names(), importer.marker) > 0) return importer;
      known.push_back(cat(importer.model_type, " (with ", importer.marker, ')'));
    }
    throw InputError(
        cat("no plugin imports such a zip file. They know ", known.empty() ? "none" : join(known), '.'));
  }

 private:
  std::optional<std::string> read_small_file(const std::string& name) override {
    ZipFile zip(_path);
    if (std::ranges::count(zip.names(), name) == 0) return std::nullopt;
    std::string bytes;
    zip.read(name, max_small_file, [&](std::string_view piece) { bytes += piece; });
    return bytes;
  }

  void open_weights() override {
    ZipFile zip(_path);
    const auto name =
        std::ranges::find_if(zip.names(), [](const std::string& one) { return one.ends_with(".pt"); });
    if (name == zip.names().end()) throw InputError("it holds no .pt file of weights.");
    const File copy = File::temporary(_cache_dir);
    // Weights hardly compress, so more than this is no model.
    zip.read(*name, max_small_file + (100 * fs::file_size(_path)),
             [&](std::string_view piece) { copy.write(piece); });
    add_weights(copy.reopening_path());
  }

  fs::path _path;
  fs::path _cache_dir;
};

}  // namespace

std::optional<std::string> ModelSource::find_file(const std::string& name) {
  std::optional<std::string> bytes = read_small_file(name);
  if (bytes && name.ends_with(".json")) _json_files.insert(name);
  return bytes;
}

std::string ModelSource::suspect_json_files() {
  for (const std::string& name : _json_files) {
    if (!Json::accept(read_small_file(name).value_or(""))) return name;
  }
  return _json_files.empty() ? "its JSON" : join({_json_files.begin(), _json_files.end()}, " or ");
}

bool ModelSource::has_tensor(const std::string& name) {
  if (_readers.empty()) open_weights();
  return _readers.contains(name);
}

at::Tensor ModelSource::tensor(const std::string& name) {
  if (!has_tensor(name)) throw InputError(cat("it has no tensor ", quote(name), '.'));
  return _readers.at(name)().to(at::kFloat);
}

void ModelSource::add_weights(const fs::path& path) {
  if (path.extension() != ".safetensors") {
    for (const auto& [name, value] : read_torch_file(path)) _readers[name] = [own = value] { return own; };
    return;
  }
  const auto weights = std::make_shared<SafetensorsFile>(path);
  for (const auto& entry : weights->entries()) {
    _readers[entry.first] = [weights, &entry] { return weights->read(entry.first); };
  }
}

ImportedModel convert_model(ModelSource& source, const std::vector<Importer>& importers) {
  try {
    return source.choose(importers).convert(source);
  } catch (const nlohmann::json::exception& error) {
    throw InputError(cat(source.suspect_json_files(), " is not as expected: ", error.what()));
  } catch (const c10::Error& error) {
    throw InputError(cat("its tensors do not fit its settings: ", error.what_without_backtrace()));
  }
}

bool is_zip_file(const fs::path& path) {
  std::string start(4, ' ');
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && std::ifstream(path).read(start.data(), 4) && start == "PK\3\4";
}

std::unique_ptr<ModelSource> open_source(const std::string& model, const fs::path& cache_dir) {
  if (is_zip_file(model)) return std::make_unique<ZippedModel>(model, cache_dir);
  return std::make_unique<FolderOrHub>(model);
}

}  // namespace zoo
