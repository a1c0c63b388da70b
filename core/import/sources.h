#pragma once

#include <memory>
#include <set>

#include "core/io/files.h"
#include "zoo/importer.h"
#include "zoo/task.h"

namespace zoo {

/// Where a foreign model's files and tensors come from.
class ModelSource : public ForeignModel {
 public:
  virtual std::string name() const = 0;
  /// It changes when the model does.
  virtual std::string identity() const = 0;
  /// Throws an InputError if none of them claims it.
  virtual const Importer& choose(const std::vector<Importer>& importers) = 0;

  std::optional<std::string> find_file(const std::string& name) final;
  bool has_tensor(const std::string& name) final;
  at::Tensor tensor(const std::string& name) final;
  void keep(const std::string& name, const at::Tensor& value) final { kept[name] = value; }

  /// Of the JSON files read so far, the one that is malformed, or else all.
  std::string suspect_json_files();

  NamedTensors kept;

 protected:
  void add_weights(const fs::path& path);

 private:
  virtual std::optional<std::string> read_small_file(const std::string& name) = 0;
  /// Calls `add_weights` for each file of them.
  virtual void open_weights() = 0;

  std::set<std::string> _json_files;
  std::map<std::string, std::function<at::Tensor()>> _readers;
};

/// Runs the importer that claims it. Whatever is wrong with the source is an InputError.
ImportedModel convert_model(ModelSource& source, const std::vector<Importer>& importers);

bool is_zip_file(const fs::path& path);

/// A zip file, a folder, or hf:OWNER/NAME.
std::unique_ptr<ModelSource> open_source(const std::string& model, const fs::path& cache_dir);

}  // namespace zoo
