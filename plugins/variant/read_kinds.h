#pragma once

#include "plugins/variant/sample.h"

namespace zoo::variant {

/// The kinds of reads that a model was trained on, as Survey names them. Examples do not say theirs.
class ReadKinds {
 public:
  explicit ReadKinds(const Assets& assets);

  /// False for a model from before they were.
  bool are_stored() const { return !_kinds.empty(); }

  /// Whether it was fine-tuned on a kind that its starting model never saw.
  bool has_new_kind() const { return _has_new_kind; }

  /// Adds those of the training data to the assets.
  static void learn(const Inputs& train, const Settings& settings, Assets& assets);

  /// Throws an InputError if the sample's reads are of a noisy kind that the model never saw, whose errors it
  /// would take for variants, or if they are accurate and it saw only Nanopore reads.
  void check(const Sample& sample, const Settings& settings) const;

 private:
  bool includes(const std::string& kind) const;

  std::set<std::string> _kinds;
  bool _has_new_kind;
};

}  // namespace zoo::variant
