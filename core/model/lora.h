#pragma once

// `trainer.lora`. Its checkpoint holds the tensors that were trained whole, the buffers, and for each adapter
// NAME.lora_a, NAME.lora_b, NAME.lora_scale and NAME.lora_first_row. NAME is a layer's, or LAYER.PART.

#include <optional>
#include <set>
#include <string>

#include "core/checkpoint/safetensors.h"
#include "core/model/parent.h"
#include "core/recipe/recipe.h"
#include "zoo/task.h"

namespace zoo {

/// A network's adapters while it is trained.
class Lora {
 public:
  /// Gives the network its adapters, and freezes what it has from the parent. Throws an InputError if the
  /// settings do not fit it.
  Lora(Task& task, const Recipe& recipe, ParentWeights parent, const SafetensorsFile& parents_tensors);

  const ParentWeights& parent() const { return _parent; }

  /// Of the network's tensors, those that a checkpoint holds.
  NamedTensors difference(NamedTensors tensors) const;

  /// Gives the network's tensors the values in another checkpoint's difference from the same parent. False,
  /// with nothing changed, if that has other adapters or lacks a tensor that the parent lacks too.
  bool go_on_from(const SafetensorsFile& earlier, const NamedTensors& tensors);

 private:
  ParentWeights _parent;
  std::set<std::string> _in_parent;
  std::set<std::string> _unchanged;
};

/// All the weights of a checkpoint, under today's names. If it is a difference, they are merged with its
/// parent's into a temporary file, which can then be mapped like any other.
SafetensorsFile whole_weights(const Recipe& recipe, const Checkpoint& checkpoint);

}  // namespace zoo
