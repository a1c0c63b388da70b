#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/records.h"

namespace zoo::nmt {

/// Texts that are translated line by line, and keep their line ends and indents.
class PlainTexts {
 public:
  /// Throws an InputError, which names `place`, unless it is UTF-8.
  void add(std::string_view text, std::string_view place);

  /// What the model is to be given.
  const std::string& lines() const { return _lines; }

  /// Each text, made of its lines' candidates of this rank, or their last.
  std::vector<std::string> translated(const records::Batch& results, std::size_t rank = 0) const;

 private:
  std::string _lines;
  std::vector<std::vector<std::string>> _gaps;  // What stands before, between and after each text's lines.
};

}  // namespace zoo::nmt
