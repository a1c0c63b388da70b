#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "zoo/family.h"

namespace at {
class Tensor;
}

namespace zoo {

/// A Hugging Face checkpoint or another tool's zip file, as it is turned into a model of zoo's.
class ForeignModel {
 public:
  virtual ~ForeignModel();

  /// The bytes of one of its files, if it has that.
  virtual std::optional<std::string> find_file(const std::string& name) = 0;
  /// Throws an InputError if it has not.
  std::string file(const std::string& name);

  virtual bool has_tensor(const std::string& name) = 0;
  /// In float32. Throws an InputError if it has none of that name.
  virtual at::Tensor tensor(const std::string& name) = 0;

  /// Gives one of the network's tensors its value.
  virtual void keep(const std::string& name, const at::Tensor& value) = 0;

  virtual const Components& components() const = 0;
};

struct ImportedModel {
  std::string name;      ///< "FAMILY.something"
  SettingValues values;  ///< Laid over the family's defaults.
  Assets assets;
};

/// A model that descends from a Hugging Face checkpoint, as it is written back.
struct ExportedModel {
  const Settings& settings;
  /// The network's. Replace them, and change none in place.
  std::map<std::string, at::Tensor, std::less<>>& tensors;
  Assets& files;  ///< Copies of the original's config and tokenizer.
};

/// The way back. It needs no names: the host follows each tensor through the importer's `convert`, which may
/// join, transpose and scale them, and then imports the result to check it.
struct Exporter {
  /// The imported assets that fine-tuning may change. A model that differs in any other is refused.
  std::vector<std::string> learnt_assets;
  std::function<void(ExportedModel& model)> adjust;  ///< It may be empty.
};

/// Claims the checkpoints whose config.json has this `model_type`, or else the zip files that hold `marker`
/// beside one .pt file of weights. The host runs it once for each, and keeps the result as an ordinary
/// checkpoint.
struct Importer {
  std::string model_type;
  std::function<ImportedModel(ForeignModel& model)> convert;
  std::string marker;
  std::optional<Exporter> exporter;  ///< For `zoo export --format huggingface`.
};

}  // namespace zoo
