#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "zoo/vocabulary.h"

namespace zoo {

/// Finds what a vocabulary lacks, and adds that after its own tokens, which keep their ids. A token list
/// gains words. A SentencePiece model spells any word from its characters, so it gains those.
class VocabularyExtender {
 public:
  /// In a run that has this setting, a tensor with more rows than in `trainer.init_from` starts with the old
  /// ones, and each new row is their mean.
  static constexpr const char* key = "vocab.add";

  /// Throws an InputError for a pretrained model's vocabulary.
  explicit VocabularyExtender(std::string asset);

  /// `line` is tidy.
  void add(std::string_view line);
  /// The same for each token of a list. Throws an InputError unless both vocabularies are lists.
  void add_list(const InputFile& file);

  /// The commonest first, and then as they came.
  std::vector<std::string> missing() const;
  /// The asset, with these tokens.
  std::string extended(const std::vector<std::string>& tokens) const;

 private:
  struct Sighting {
    std::size_t order = 0;
    std::int64_t count = 0;
  };

  void count(const std::string& token);
  bool lacks(const std::string& token) const;

  std::string _asset;
  Vocabulary _vocabulary;
  bool _is_list;
  std::unordered_map<std::string, Sighting> _seen;
};

}  // namespace zoo
