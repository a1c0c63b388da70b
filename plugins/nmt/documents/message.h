#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/nmt/documents/text_document.h"

namespace zoo::nmt {

/// A program's string, whose layout must stay. Each of its lines and columns is a unit, but for a sentence
/// that is wrapped over several lines: that is one, and its translation is wrapped over as many.
class Message {
 public:
  /// Adds its units to the document, in which it stands at `stretch`.
  Message(std::string text, TextDocument& document, std::string_view stretch);

  /// These two take all of the document's.
  Translations own(Translations translations) const {
    return translations.subspan(_first_unit, _parts.size());
  }
  std::string translated(Translations translations) const;

 private:
  struct Part {
    std::size_t begin = 0;
    std::size_t size = 0;
    std::vector<double> line_lengths;
    std::vector<std::string> line_breaks;  ///< With their indentation.
  };

  std::string _text;
  std::size_t _first_unit;
  std::vector<Part> _parts;
};

}  // namespace zoo::nmt
