#pragma once

#include "zoo/family.h"
#include "zoo/vocabulary.h"

namespace zoo::nmt {

/// What a translation model knows of its languages.
struct Vocabularies {
  explicit Vocabularies(const Assets& assets);

  Vocabulary source;
  Vocabulary target;
  bool is_joint;
  std::int64_t longest_source = 0;  ///< In tokens, in the training data.
  std::vector<std::string> cache_key;
};

/// Reads the vocabularies that the settings name, and learns the others.
Assets prepare_vocabularies(const Settings& settings, const Inputs& train, const Assets* inherited);

}  // namespace zoo::nmt
