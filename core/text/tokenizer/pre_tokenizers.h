#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/text/tokenizer/aligned_text.h"
#include "core/text/tokenizer/description.h"

namespace zoo::tokenizer {

/// The parts of a text that no token crosses. None is empty.
struct Words {
  AlignedText text;
  std::vector<Range> ranges;
};

/// How blanks become a visible mark, as in SentencePiece. Its decoder has the same settings.
struct Metaspace {
  explicit Metaspace(const Field& field);

  std::string mark;
  std::string prepends;  ///< "always", "never", or only for the "first" word.
  bool splits = true;
};

class PreTokenizer {
 public:
  /// From the whole file, since its second format has parts of this stage in three places.
  explicit PreTokenizer(const Field& root);

  Words operator()(AlignedText text) const;

 private:
  void read(const Field& field);

  std::vector<std::function<void(Words&)>> _steps;
};

}  // namespace zoo::tokenizer
