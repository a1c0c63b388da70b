#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/inputs.h"

namespace zoo::asr {

struct GivenWord {
  std::string text;  ///< As Word::text. It has a letter or a digit.
  bool ends_line = false;

  bool ends_sentence() const;
};

/// A transcript that is to be timed. In scripts without blanks, each character is a word.
struct GivenText {
  /// Plain text, or the words of a timed transcript. Throws an InputError if it has none.
  GivenText(const InputFile& file, const std::filesystem::path& recording);

  std::string name;
  std::vector<GivenWord> words;
};

/// The parts of a word in the form in which they are compared: "Well-known," has "well" and "known".
std::vector<std::string> keys_of(std::string_view word);

}  // namespace zoo::asr
