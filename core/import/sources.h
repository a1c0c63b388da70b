#pragma once

#include <memory>
#include <set>

#include "core/checkpoint/checkpoint.h"
#include "core/import/torch_file.h"
#include "core/recipe/recipe.h"
#include "zoo/importer.h"

namespace zoo {

/// What PyTorch Lightning writes beside its folder `checkpoints`. The Importer with this marker gets such
/// folders.
inline constexpr const char* lightning_settings = "hparams.yaml";

/// Of each file that an import looked for, whether it was there.
using SoughtFiles = std::map<std::string, bool>;

/// Where a foreign model's files and tensors come from. The tensors that an importer keeps wait in a
/// temporary file in `cache_dir`, so that only a few are ever in memory.
class ModelSource : public ForeignModel {
 public:
  explicit ModelSource(fs::path cache_dir) : _cache_dir(std::move(cache_dir)) {}

  virtual std::string name() const = 0;
  /// It changes when the model does.
  virtual std::string identity() const = 0;
  /// Throws an InputError if none of them claims it.
  virtual const Importer& choose(const std::vector<Importer>& importers) = 0;
  /// Whether an earlier import, which sought these, still stands. They count as read by this command.
  virtual bool revisit(const SoughtFiles& sought) = 0;
  /// Called once all is converted. It returns what to pass to `revisit`.
  virtual SoughtFiles conclude() { return {}; }
  /// To add to the reason why it cannot be imported.
  virtual std::string caveat() const { return ""; }

  std::optional<std::string> find_file(const std::string& name) final;
  bool has_tensor(const std::string& name) final;
  at::Tensor tensor(const std::string& name) final;
  void keep(const std::string& name, const at::Tensor& value) final;
  const Components& components() const final { return *_components; }

  /// Runs the importer that claims it. Whatever is wrong with the source is an InputError.
  ImportedModel convert(const Extensions& extensions);

  /// All its tensors as they are stored, once one has been asked for.
  const TensorReaders& readers() const { return _readers; }

  std::uint64_t kept_bytes() const { return _kept_values ? _kept_values->size() : 0; }
  /// As a safetensors file.
  void write_kept(const ByteSink& sink) const;

  /// Of the JSON files read so far, the one that is malformed, or else all.
  std::string suspect_json_files();

 protected:
  void add_weights(const fs::path& path);
  File temporary_file() const { return File::temporary(_cache_dir); }

 private:
  virtual std::optional<std::string> read_small_file(const std::string& name) = 0;
  /// Calls `add_weights` for each file of them.
  virtual void open_weights() = 0;

  fs::path _cache_dir;
  const Components* _components = nullptr;  // While it is converted.
  std::set<std::string> _json_files;
  TensorReaders _readers;
  NamedTensors _kept_shapes;
  std::map<std::string, std::uint64_t> _kept_offsets;
  std::optional<File> _kept_values;
};

bool is_zip_file(const fs::path& path);

/// A zip file, a folder, or hf:OWNER/NAME.
std::unique_ptr<ModelSource> open_source(const std::string& model, const fs::path& cache_dir);

}  // namespace zoo
