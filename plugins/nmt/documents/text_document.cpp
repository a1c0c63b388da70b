#include "plugins/nmt/documents/text_document.h"

#include <algorithm>
#include <utility>

#include "zoo/memory.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::nmt {

TextDocument::TextDocument(std::string text, std::string name)
    : _text(std::move(text)), _name(std::move(name)) {
  require_memory(32 * _text.size());  // For its lines, its parser's tree, its units and their translations.
  for (std::string_view rest = _text; !rest.empty();) {
    _lines.push_back(rest.substr(0, rest.find_first_of("\r\n")));
    rest.remove_prefix(_lines.back().size());
    const std::string_view end = rest.substr(0, rest.starts_with("\r\n") ? 2 : 1);
    if (_lines.size() == 1 && !end.empty()) _line_end = end;
    rest.remove_prefix(end.size());
  }
}

void TextDocument::write(Translations translations, const std::string& language, std::ostream& out) const {
  std::vector<TranslatedUnit> changes(translations.begin(), translations.end());
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (changes[i].text == _units[i].source && !changes[i].is_remembered) changes[i].text.reset();
  }
  out << edited(_text, edits(changes, any_is_translated(changes) ? language : ""));
}

std::string TextDocument::place(std::string_view stretch) const {
  const auto next = std::ranges::upper_bound(_lines, stretch.begin(), {},
                                             [](std::string_view line) { return line.begin(); });
  return cat(_name, ':', next - _lines.begin());
}

std::size_t TextDocument::add_unit(RichText source, std::string_view stretch) {
  _units.push_back({std::move(source), place(stretch)});
  return _units.size() - 1;
}

std::string edited(std::string_view text, std::vector<Edit> edits) {
  std::ranges::stable_sort(edits, {}, [](const Edit& edit) { return edit.stretch.begin(); });
  std::string result;
  for (const Edit& edit : edits) {
    if (edit.stretch.begin() < text.begin()) continue;
    result.append(text.begin(), edit.stretch.begin()) += edit.text;
    text = {edit.stretch.end(), text.end()};
  }
  return result += text;
}

bool any_is_translated(Translations translations) {
  return std::ranges::any_of(translations, [](const TranslatedUnit& unit) { return unit.text.has_value(); });
}

std::string review_note(Translations translations) {
  static const Pattern syntax(R"(--+|[<>|\s]+)");
  std::vector<std::string> doubts;
  for (const TranslatedUnit& unit : translations) {
    for (const std::string& doubt : unit.doubts) {
      if (std::ranges::find(doubts, doubt) == doubts.end()) doubts.push_back(doubt);
    }
  }
  return doubts.empty() ? "" : "Review: " + syntax.replace(join(doubts), " ");
}

}  // namespace zoo::nmt
