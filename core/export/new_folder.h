#pragma once

#include "core/io/files.h"

namespace zoo {

/// A folder that appears whole at `publish`, or not at all, and replaces nothing but an empty one.
class NewFolder {
 public:
  /// Throws an InputError if the place is taken or cannot be written.
  explicit NewFolder(const fs::path& target);

  /// Where to build it. That does not exist yet.
  fs::path draft() const { return _scratch.path() / "draft"; }
  void publish() const;

 private:
  fs::path _target;
  TemporaryFolder _scratch;
};

}  // namespace zoo
