#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/inputs.h"
#include "zoo/records.h"

namespace zoo::qe {

enum class TextForm : std::uint8_t {
  Tokenised,  ///< Words are what blanks and tabs divide.
  Raw,        ///< Punctuation stands apart, and in scripts without blanks each character does.
};

/// They refer to their line, so they also tell where they stand.
using WrittenWords = std::vector<std::string_view>;
using Words = std::vector<std::string>;

WrittenWords cut_words(std::string_view line, TextForm form);

/// In one Unicode form, and without blanks.
Words tidy_words(std::string_view line, TextForm form = TextForm::Tokenised);
/// Cuts at blanks and tabs alone.
Words split_words(std::string_view line);

/// A text as it was written.
struct Line {
  std::string text;
  TextForm form = TextForm::Tokenised;

  WrittenWords words() const { return cut_words(text, form); }
};

/// Tells from its lines whether a text is raw.
class FormCounter {
 public:
  void add(std::string_view line);
  bool is_raw() const { return 4 * _raw > _lines; }

 private:
  std::int64_t _lines = 0;
  std::int64_t _raw = 0;
};

/// From their first lines. Text with tags is tokenised, since those count words between blanks.
TextForm guess_form(const Inputs& inputs);

/// A list of stretches of a line: their start and end, in characters as Python counts them, and their text.
records::Field spans_field(std::string name);
/// One for each run of marked words.
records::Row spans_of(std::string_view line, const WrittenWords& words, const std::vector<bool>& is_marked);

}  // namespace zoo::qe
