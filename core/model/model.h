#pragma once

#include <memory>

#include "core/base/session.h"
#include "core/checkpoint/checkpoint.h"
#include "core/model/open_model.h"
#include "core/recipe/recipe.h"
#include "zoo/task.h"

namespace zoo {

class Lora;
class SafetensorsFile;

/// A recipe brought to life: its assets and its task, which owns the network. It lives where the session that
/// makes it is placed.
class Model {
 public:
  /// With fresh weights, drawn from the recipe's seed.
  Model(Recipe recipe, Assets assets);

  /// With the checkpoint's assets and weights. Every tensor must match.
  Model(const Recipe& recipe, const Checkpoint& checkpoint);

  /// The same, frozen. The weights are mapped from the file, and from there go to a GPU one at a time.
  static Model for_inference(const SavedModel& saved);

  /// Only to be asked about itself, or to get its weights next. It is still on the CPU.
  static Model without_weights(const SavedModel& saved);

  const Placement& placement() const { return _placement; }
  const Recipe& recipe() const { return _recipe; }
  const Settings& settings() const { return _recipe.settings; }
  const Assets& assets() const { return _assets; }
  Task& task() const { return *_task; }

  /// Packs the weights. From then on it never changes, and any number of sessions may predict with it at
  /// once.
  void freeze() const;

  /// Parameters and buffers by their saved names. A tensor with several names appears under each.
  NamedTensors tensors(bool only_growing = false) const;

  /// Copies those of a model like it.
  void set_weights(const NamedTensors& weights) const;

  void load_weights(const Checkpoint& checkpoint) const { load_weights(checkpoint, /*maps=*/false); }

  /// Takes the tensors whose names and shapes match, and logs which did and did not.
  void inherit_weights(const Checkpoint& parent) const;

  /// Whether it has a tensor by one of this model's names.
  bool shares_weights_with(const Checkpoint& other) const;

  /// Takes the tensors of a model that is a part of this one, and leaves the rest as they are.
  void take_part(const Checkpoint& part) const;

  /// The same for `trainer.lora`: it also gets adapters, which are those of `start` if that has any. From
  /// then on it saves and loads only its difference from the parent.
  void start_lora(const Checkpoint& start);
  /// Null unless that was called.
  const Lora* lora() const { return _lora.get(); }

  /// Sets the weights to the mean of the checkpoints'.
  void load_average(const std::vector<Checkpoint>& checkpoints) const;

  bool is_finite() const;

  /// Adds the weights, settings and assets to `writer`, and returns the manifest that describes them.
  Manifest save(CheckpointWriter& writer) const;
  Manifest save_without_weights(CheckpointWriter& writer) const;

 private:
  struct OnHost {};
  Model(Recipe recipe, Assets assets, OnHost /*tag*/);

  std::vector<torch::nn::Module*> networks() const;
  /// Moves the matrices of linear layers to the device, in the precision of its products.
  void place_rounded_matrices() const;
  void place() const;

  void load_weights(const Checkpoint& checkpoint, bool maps) const;
  void inherit_weights(const SafetensorsFile& file, const std::string& source) const;
  /// The tensors that its checkpoints hold, and a checkpoint's values for them.
  NamedTensors saved_tensors() const;
  SafetensorsFile saved_values(const Checkpoint& checkpoint) const;

  Placement _placement = Session::current().placement;
  Recipe _recipe;
  Assets _assets;
  std::vector<std::unique_ptr<Task>> _members;  // If it was stored as an ensemble.
  std::vector<Model> _others;                   // These two are for `--ensemble`.
  std::unique_ptr<Task> _own_task;
  std::unique_ptr<Task> _task;
  std::shared_ptr<const Lora> _lora;
};

}  // namespace zoo
