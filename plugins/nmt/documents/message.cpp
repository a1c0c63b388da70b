#include "plugins/nmt/documents/message.h"

#include <utility>

#include "plugins/nmt/documents/inlines.h"
#include "zoo/pattern.h"

namespace zoo::nmt {
namespace {

/// The start of a pattern that finds nothing inside an ICU message or a template's expression.
const std::string outside_braces = R"re((?x)
  (?: \{ \s* \w+ \s* , \s* (?: plural | select | selectordinal ) \s* , (?<in> (?: [^{}]++ | \{ (?&in) \} )*+ ) \}
    | \{\{ [^{}]*+ \}\} ) (*SKIP)(*F) | )re";

std::vector<std::string_view> parts_of_message(std::string_view text) {
  static const Pattern layout(outside_braces + R"re(
    # A wrapped sentence goes on in lower case, in a line that is neither a label nor a row of a table.
    (?<= [^.:!?\s] ) \ ? \r? \n [\ \t]*+ (?= \p{Ll} ) (?! \S+: \s | [^\n]*? (?: \t | [^\s.!?] \ \ ) ) (*SKIP)(*F)
    | (?<= [.:!?] ) \ \ (?= \S ) (*SKIP)(*F)
    | \x1b \[ [0-9;]* [A-Za-z] | \ \| \  | [\ \t\r\n]{2,} | \p{Cc} | ^ \  | \ \z )re");
  std::vector<std::string_view> parts{text};
  for (const std::string_view gap : layout.find_all(text)) {
    parts.back() = {parts.back().begin(), gap.begin()};
    parts.emplace_back(gap.end(), text.end());
  }
  return parts;
}

}  // namespace

Message::Message(std::string text, TextDocument& document, std::string_view stretch)
    : _text(std::move(text)), _first_unit(document.units().size()) {
  // Line breaks, and the variables and links of i18next, Vue I18n and browser extensions.
  static const Pattern inner(outside_braces + R"re(
    \ ? \r? \n [\ \t]* | \$t \( [^()\n]* \) | \$ [A-Za-z_] \w* \$ (?! \w ) | \B @ (?: \. \w+ )? : [\w.]* \w )re");
  for (const std::string_view words : parts_of_message(_text)) {
    Part part{static_cast<std::size_t>(words.data() - _text.data()), words.size()};
    RichText source;
    std::string_view rest = words;
    std::string_view line = words;
    for (const std::string_view found : inner.find_all(words)) {
      add_inline(source, {Inline::Kind::Text, {rest.begin(), found.begin()}});
      rest = {found.end(), words.end()};
      if (found.find('\n') == std::string_view::npos) {
        source.push_back({Inline::Kind::Value, std::string(found)});
        continue;
      }
      add_inline(source, {Inline::Kind::Text, " "});
      part.line_lengths.push_back(static_cast<double>(found.end() - line.begin()));
      part.line_breaks.emplace_back(found);
      line = rest;
    }
    add_inline(source, {Inline::Kind::Text, std::string(rest)});
    part.line_lengths.push_back(static_cast<double>(line.size()));
    if (!has_letter(source)) continue;
    document.add_unit(std::move(source), stretch);
    _parts.push_back(std::move(part));
  }
}

std::string Message::translated(Translations translations) const {
  std::vector<Edit> edits;
  for (std::size_t unit = _first_unit; const Part& part : _parts) {
    const std::optional<RichText>& translation = translations[unit++].text;
    if (!translation) continue;
    const std::vector<RichText> lines = share_out(*translation, part.line_lengths);
    Edit& edit = edits.emplace_back(Edit{std::string_view(_text).substr(part.begin, part.size)});
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (i > 0) edit.text += part.line_breaks[i - 1];
      for (const Inline& piece : lines[i]) edit.text += piece.text;
    }
  }
  return edited(_text, std::move(edits));
}

}  // namespace zoo::nmt
