#pragma once

#include <optional>

#include "core/checkpoint/checkpoint.h"
#include "core/recipe/recipe.h"

namespace zoo {

/// The weights that a checkpoint of `trainer.lora` differs from, open and checked.
struct ParentWeights {
  /// Those that the checkpoint differs from, or its own if it is whole. Throws an InputError with the cure if
  /// they are missing or have changed.
  static ParentWeights of(const Checkpoint& checkpoint, const Extensions& extensions,
                          const fs::path& cache_dir);

  /// Puts them into a run's folder if they may vanish, as a hard link if that can be.
  void keep_in(const fs::path& run) const;

  Manifest::Parent record;  ///< It has their checksum.
  FilePart file;
  bool may_vanish = false;  ///< As another run's best/ does when it is beaten.
};

/// What a checkpoint must carry as Checkpoint::parent_file to stand alone. Nothing if it already does so.
std::optional<ParentWeights> parent_to_carry(const Checkpoint& checkpoint, const Extensions& extensions,
                                             const fs::path& cache_dir);

}  // namespace zoo
