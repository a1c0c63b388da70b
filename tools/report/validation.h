#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/checkpoint/checkpoint.h"
#include "core/recipe/recipe.h"

namespace zoo::report {

/// What a saved model's scores were measured on.
struct Validation {
  enum class Kind : std::uint8_t { Files, Holdout, Folds };

  Validation(const Manifest& manifest, const Recipe& recipe);

  /// "10% of the training data, held out". It names no file.
  std::string text() const;

  Kind kind = Kind::Files;
  double holdout = 0;
  std::optional<std::int64_t> most_examples;
  std::vector<std::string> hashes;  ///< Of the files that the examples came from.
  bool is_all_hashed = false;       ///< Not so for folders, nor in a model from before zoo kept hashes.
  std::vector<double> amounts;      ///< How much of each was used.
};

}  // namespace zoo::report
