#pragma once

#include <functional>
#include <vector>

#include "core/text/tokenizer/aligned_text.h"
#include "core/text/tokenizer/description.h"

namespace zoo::tokenizer {

/// Rewrites a text before it is cut.
class Normalizer {
 public:
  explicit Normalizer(const Field& field) { read(field); }

  AlignedText operator()(AlignedText text) const;

 private:
  void read(const Field& field);

  std::vector<std::function<AlignedText(AlignedText)>> _steps;
};

}  // namespace zoo::tokenizer
