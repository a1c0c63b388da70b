#include "core/import/sources.h"

#include <ATen/ATen.h>

#include <fstream>
#include <set>
#include <utility>

#include "core/base/json.h"
#include "core/checkpoint/safetensors.h"
#include "core/import/hub.h"
#include "core/io/zip.h"
#include "zoo/outputs.h"
#include "zoo/record_cache.h"
#include "zoo/text.h"
#include "zoo/text_encoder.h"

namespace zoo {
namespace {

constexpr std::uintmax_t max_small_file = std::uintmax_t{64} << 20U;

/// Of a file that PyTorch Lightning wrote as FOLDER/checkpoints/NAME.ckpt: that folder. Otherwise empty.
fs::path lightning_folder(const fs::path& file) {
  std::error_code ignored;
  const fs::path folder = fs::absolute(file, ignored).parent_path().parent_path();
  return file.extension() == ".ckpt" && fs::exists(folder / lightning_settings, ignored) ? folder
                                                                                         : fs::path();
}

class FolderOrHub : public ModelSource {
 public:
  FolderOrHub(const std::string& model, const fs::path& cache_dir) : ModelSource(cache_dir), _folder(model) {
    if (is_on_hub(model)) {
      _hub.emplace(model);
    } else if (const fs::path folder = lightning_folder(model); !folder.empty()) {
      _named_weights = std::exchange(_folder, folder);
    }
  }

  std::string name() const override {
    return _hub ? _hub->pinned_name() : fs::canonical(_named_weights.value_or(_folder)).native();
  }

  std::string identity() const override {
    if (_hub) return name();
    std::set<std::string> files;
    for (fs::recursive_directory_iterator entry(_folder, fs::directory_options::skip_permission_denied);
         entry != fs::recursive_directory_iterator(); ++entry) {
      if (entry.depth() > 0) entry.disable_recursion_pending();
      if (!entry->is_regular_file()) continue;
      files.insert(cat(entry->path().filename(), entry->file_size(), ' ',
                       entry->last_write_time().time_since_epoch().count()));
    }
    return name() + join({files.begin(), files.end()});
  }

  const Importer& choose(const std::vector<Importer>& importers) override {
    if (is_lightning()) {
      const auto found = std::ranges::find(importers, lightning_settings, &Importer::marker);
      if (found != importers.end()) return *found;
    }
    const std::string type = Json::parse(file("config.json")).value("model_type", "");
    std::vector<std::string> known;
    const Importer* of_encoders = nullptr;
    for (const Importer& importer : importers) {
      if (importer.model_type == TextEncoder::model_type) {
        of_encoders = &importer;
      } else if (importer.marker.empty()) {
        if (importer.model_type == type) return importer;
        known.push_back(importer.model_type);
      }
    }
    for (const BackboneKind& kind : components().backbones) {
      if (of_encoders == nullptr || std::ranges::count(known, kind.name) > 0) continue;
      if (kind.name == type) return *of_encoders;
      known.push_back(kind.name);
    }
    throw InputError(cat("no plugin imports the model_type ", quote(type), ". They know ",
                         known.empty() ? "none" : join(known), '.'));
  }

  bool revisit(const SoughtFiles& sought) override {
    bool stands = true;
    for (const auto& [file, was_there] : sought) {
      if (was_there) note_reading(path_of(file));
      // A folder's identity covers what it lacks.
      if (!was_there && _hub && _hub->has_turned_up(file)) stands = false;
    }
    return stands;
  }

  SoughtFiles conclude() override {
    if (_hub) _hub->mark_complete();
    return _sought;
  }

  std::string caveat() const override { return _hub ? _hub->caveat() : ""; }

 private:
  fs::path path_of(const std::string& name) const { return _hub ? _hub->path_of(name) : _folder / name; }

  std::optional<fs::path> locate(const std::string& name) {
    if (name.starts_with('/') || name.starts_with('.') || name.find("/.") != std::string::npos) {
      throw InputError(cat("it names the file ", quote(name), ", which is not one of its own."));
    }
    const bool is_there = _hub ? _hub->find(name).has_value() : fs::is_regular_file(_folder / name);
    _sought[name] = is_there;
    return is_there ? std::optional(path_of(name)) : std::nullopt;
  }

  std::optional<std::string> read_small_file(const std::string& name) override {
    const std::size_t last = name.rfind('/');
    const std::optional<fs::path> path =
        is_on_hub(name) ? HubModel(name.substr(0, last)).find(name.substr(last + 1)) : locate(name);
    if (path && fs::file_size(*path) > max_small_file) throw InputError(name + " is over 64 MB.");
    return path ? std::optional(read_file(*path)) : std::nullopt;
  }

  /// Hugging Face's own files come first, unless a checkpoint is named.
  bool is_lightning() const {
    return !_hub && fs::exists(_folder / lightning_settings) &&
           (_named_weights || fs::exists(_folder / "checkpoints") || !fs::exists(_folder / "config.json"));
  }

  fs::path only_lightning_weights() {
    std::vector<std::string> names;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(_folder / "checkpoints", ignored)) {
      if (entry.path().extension() == ".ckpt") {
        names.push_back("checkpoints/" + entry.path().filename().native());
      }
    }
    if (names.empty()) throw InputError("it has no checkpoints/NAME.ckpt.");
    std::ranges::sort(names);
    if (names.size() > 1) {
      throw InputError(cat("it has ", join(names, ", ", 4), ". Name one of those files."));
    }
    return locate(names[0]).value_or(path_of(names[0]));
  }

  void open_weights() override {
    if (is_lightning()) {
      add_weights(_named_weights ? *_named_weights : only_lightning_weights());
      return;
    }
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
  std::optional<fs::path> _named_weights;
  std::optional<HubModel> _hub;
  SoughtFiles _sought;
};

class ZippedModel : public ModelSource {
 public:
  ZippedModel(fs::path path, const fs::path& cache_dir) : ModelSource(cache_dir), _path(std::move(path)) {}

  std::string name() const override { return fs::canonical(_path); }
  std::string identity() const override { return name() + fingerprint(_path); }
  bool revisit(const SoughtFiles& /*sought*/) override { return true; }  // Its identity has read it.

  const Importer& choose(const std::vector<Importer>& importers) override {
    const ZipFile zip(_path);
    std::vector<std::string> known;
    for (const Importer& importer : importers) {
      if (importer.marker.empty() || importer.marker == lightning_settings) continue;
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
    const File copy = temporary_file();
    // Weights hardly compress, so more than this is no model.
    zip.read(*name, max_small_file + (100 * fs::file_size(_path)),
             [&](std::string_view piece) { copy.write(piece); });
    add_weights(copy.reopening_path());
  }

  fs::path _path;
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

void ModelSource::keep(const std::string& name, const at::Tensor& value) {
  const at::Tensor plain = value.contiguous();
  require_space(_cache_dir, plain.nbytes());
  if (!_kept_values) _kept_values = temporary_file();
  _kept_shapes[name] = at::empty({}, plain.options()).expand(plain.sizes());
  _kept_offsets[name] = _kept_values->size();
  _kept_values->write({static_cast<const char*>(plain.const_data_ptr()), plain.nbytes()});
}

void ModelSource::write_kept(const ByteSink& sink) const {
  write_safetensors(_kept_shapes, sink, [&](const std::string& name) {
    const at::Tensor& shape = _kept_shapes.at(name);
    at::Tensor value = at::empty(shape.sizes(), shape.options());
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `keep` made it.
    _kept_values->read_at(_kept_offsets.at(name),
                          {static_cast<std::byte*>(value.data_ptr()), value.nbytes()});
    return value;
  });
}

void ModelSource::add_weights(const fs::path& path) {
  if (path.extension() != ".safetensors") {
    _readers.merge(open_torch_file(path));
    return;
  }
  const auto weights = std::make_shared<SafetensorsFile>(path);
  for (const auto& entry : weights->entries()) {
    _readers[entry.first] = [weights, &entry] { return weights->read(entry.first); };
  }
}

ImportedModel ModelSource::convert(const Extensions& extensions) {
  _components = &extensions.components;
  try {
    return choose(extensions.importers).convert(*this);
  } catch (const nlohmann::json::exception& error) {
    throw InputError(cat(suspect_json_files(), " is not as expected: ", error.what()));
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
  if (is_zip_file(model) && lightning_folder(model).empty()) {
    return std::make_unique<ZippedModel>(model, cache_dir);
  }
  return std::make_unique<FolderOrHub>(model, cache_dir);
}

}  // namespace zoo
