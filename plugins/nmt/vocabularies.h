#pragma once

#include "plugins/nmt/alphabet.h"
#include "plugins/nmt/conventions.h"
#include "plugins/nmt/generation.h"
#include "plugins/nmt/prefix.h"
#include "plugins/nmt/settings.h"
#include "zoo/family.h"
#include "zoo/vocabulary.h"

namespace zoo::nmt {

// A joint vocabulary is stored once, as the source's.
inline const std::string source_asset = "source.vocabulary";
inline const std::string target_asset = "target.vocabulary";
inline const std::string longest_asset = "longest_source.txt";
inline const std::string task_asset = "task.txt";  ///< Only T5 has one: its usual prefix.
inline const std::string generation_asset = "generation.json";
inline const std::string conventions_asset = "conventions.json";
inline const std::string alphabet_asset = "source_alphabet.txt";
inline const std::string ratio_asset = "length_ratio.txt";

/// What a translation model knows of its languages.
struct Vocabularies {
  Vocabularies(const Assets& assets, const Settings& settings);

  Vocabulary source;
  Vocabulary target;
  bool is_joint;         ///< Whether both give each id the same meaning.
  bool is_trained_here;  ///< False for an import, and for a model from before `ratio_asset`.
  Generation generation;
  Prefixer::Model prompting;
  Prefixer prefixer;  ///< For the model's own settings. A call may have others.
  Alphabet alphabet;
  double length_ratio = 1;  ///< Of translations to their sources in the training data, by `extent_of`.
  std::int64_t longest_source = 0;  ///< In tokens, in the training data.
  std::int64_t positions =
      INT32_MAX;  ///< The most tokens that the network takes on a side, with the markers.
  std::vector<std::string> cache_key;
};

/// Reads the vocabularies that the settings name, and learns the others.
Assets prepare_vocabularies(const Settings& settings, const Inputs& train, const Assets* inherited);

}  // namespace zoo::nmt
