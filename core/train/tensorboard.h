#pragma once

#include <cstdint>
#include <string>

#include "core/io/files.h"
#include "core/metrics/scores.h"

namespace zoo {

/// Writes a TensorBoard event file.
class EventFile {
 public:
  /// Whether zoo, and not another tool, would give a file this name.
  static bool has_name(std::string_view name);

  /// TensorBoard hides what older files in `folder` hold from `first_step` on.
  EventFile(const fs::path& folder, std::int64_t first_step);

  /// Each figure becomes the scalar GROUP/NAME.
  void write(std::int64_t step, const std::string& group, const Scores& scalars) const;

 private:
  void write_record(const std::string& event) const;

  File _file;
};

}  // namespace zoo
