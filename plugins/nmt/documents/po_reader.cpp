#include "plugins/nmt/documents/po_reader.h"

#include <algorithm>
#include <charconv>

#include "zoo/error.h"
#include "zoo/line_reader.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

/// Takes what follows a backslash from the front of `rest`. Nothing if C has no such escape.
std::optional<char> take_escape(std::string_view& rest) {
  constexpr std::string_view letters = "abfnrtv\\\"";
  constexpr std::string_view meanings = "\a\b\f\n\r\t\v\\\"";
  if (rest.empty()) return std::nullopt;
  if (const std::size_t at = letters.find(rest[0]); at != std::string_view::npos) {
    rest.remove_prefix(1);
    return meanings[at];
  }
  const bool is_hex = rest[0] == 'x';
  unsigned char code = 0;
  const auto [end, error] =
      std::from_chars(rest.data() + (is_hex ? 1 : 0), rest.data() + std::min<std::size_t>(rest.size(), 3),
                      code, is_hex ? 16 : 8);
  rest.remove_prefix(end - rest.data());
  return error == std::errc() ? std::optional(static_cast<char>(code)) : std::nullopt;
}

/// False unless `rest` is nothing but strings in quotes.
bool append_strings(std::string_view rest, std::string& text) {
  for (rest = trim(rest); rest.starts_with('"'); rest = trim(rest.substr(1))) {
    for (rest.remove_prefix(1); !rest.starts_with('"');) {
      if (rest.empty()) return false;
      const char first = rest[0];
      rest.remove_prefix(1);
      const std::optional<char> c = first == '\\' ? take_escape(rest) : first;
      if (!c) return false;
      text += *c;
    }
  }
  return rest.empty();
}

}  // namespace

bool PoMessage::has_flag(std::string_view flag) const {
  return std::ranges::find(flags, flag) != flags.end();
}

std::vector<std::pair<std::string, std::string>> PoMessage::pairs() const {
  std::vector<std::pair<std::string, std::string>> found;
  if (is_header() || has_flag("fuzzy") || std::ranges::count(translations, std::string()) > 0) return found;
  found.emplace_back(id, translations.front());
  if (plural_id) found.emplace_back(*plural_id, translations.back());
  return found;
}

PoReader::PoReader(Lines lines, std::string name) : _lines(std::move(lines)), _name(std::move(name)) {
  advance();
}

std::optional<PoMessage> PoReader::next() {
  PoMessage message{.first_line = _number};
  while (_line && _line->starts_with('#')) {
    const std::string comment = *_line;
    advance();
    if (comment.starts_with("#~")) {
      message = {.first_line = _number};  // The comments so far were an obsolete entry's.
    } else if (comment.starts_with("#,")) {
      for (const std::string& flag : split(comment.substr(2), ',')) {
        if (!message.has_flag(trim(flag))) message.flags.emplace_back(trim(flag));
      }
      if (message.flags.size() > 100) refuse("at most 100 flags above");
    }
  }
  if (!_line) return std::nullopt;

  message.line = _number;
  message.context = field("msgctxt");
  std::optional<std::string> id = field("msgid");
  if (!id) refuse("msgid");
  message.id = std::move(*id);
  message.plural_id = field("msgid_plural");
  message.translation_line = _number;
  const auto keyword = [&] {
    return message.plural_id ? cat("msgstr[", message.translations.size(), ']') : "msgstr";
  };
  while (message.translations.size() < (message.plural_id ? 100U : 1U)) {
    std::optional<std::string> translation = field(keyword());
    if (!translation) break;
    message.translations.push_back(std::move(*translation));
  }
  if (message.translations.empty()) refuse(keyword());
  message.last_line = _last_used;
  return message;
}

void PoReader::advance() {
  _last_used = _number;
  _line.reset();
  while (const std::optional<std::string_view> line = _lines()) {
    ++_number;
    if (trim(*line).empty()) continue;
    _line = std::string(trim(*line));
    return;
  }
}

std::optional<std::string> PoReader::field(std::string_view keyword) {
  if (!_line || _line->substr(0, _line->find_first_of(" \t\"")) != keyword) return std::nullopt;
  std::string text;
  for (std::size_t skipped = keyword.size(); _line && (skipped > 0 || _line->starts_with('"')); skipped = 0) {
    if (!append_strings(std::string_view(*_line).substr(skipped), text)) {
      refuse(R"(text in double quotes, with \" for a quote and \\ for a backslash)");
    }
    if (text.size() > LineReader::max_line_bytes) refuse("a message of at most 16 MB");
    advance();
  }
  return text;
}

void PoReader::refuse(std::string_view expected) const {
  throw InputError(cat(_name, ':', _number, ": expected ", expected, "; found ",
                       _line ? quote(*_line) : "the end of the file", '.'));
}

}  // namespace zoo::nmt
