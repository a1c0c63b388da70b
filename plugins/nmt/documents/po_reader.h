#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace zoo::nmt {

/// An entry of a gettext catalogue, with nothing escaped.
struct PoMessage {
  std::string id;
  std::optional<std::string> context;
  std::optional<std::string> plural_id;
  std::vector<std::string> translations;  ///< One for each plural form, so at least one.
  std::vector<std::string> flags;         ///< "fuzzy", "c-format"

  /// Numbers of lines, from 1.
  std::int64_t first_line = 0;        ///< Of its comments, if it has any.
  std::int64_t line = 0;              ///< Of its msgctxt or msgid.
  std::int64_t translation_line = 0;  ///< Of its first msgstr.
  std::int64_t last_line = 0;

  bool is_header() const { return id.empty() && !context; }
  bool has_flag(std::string_view flag) const;

  /// Sources with their translations: two for a plural. None for the header, or if it is fuzzy or
  /// untranslated.
  std::vector<std::pair<std::string, std::string>> pairs() const;
};

/// Reads a catalogue in bounded memory, and passes over obsolete entries. Mistakes are InputErrors that name
/// the line.
class PoReader {
 public:
  /// Gives each line without its end, as LineReader::next does.
  using Lines = std::function<std::optional<std::string_view>()>;

  PoReader(Lines lines, std::string name);

  std::optional<PoMessage> next();

 private:
  void advance();
  /// The text of the field at this line, if it is `keyword`.
  std::optional<std::string> field(std::string_view keyword);
  [[noreturn]] void refuse(std::string_view expected) const;

  Lines _lines;
  std::string _name;
  std::optional<std::string> _line;  ///< The first that is neither used nor blank.
  std::int64_t _number = 0;
  std::int64_t _last_used = 0;
};

}  // namespace zoo::nmt
