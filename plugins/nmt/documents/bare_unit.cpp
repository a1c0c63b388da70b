#include "plugins/nmt/documents/bare_unit.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "plugins/nmt/documents/inlines.h"
#include "zoo/pattern.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

using Kind = Inline::Kind;

std::string tag_of(const Inline& piece) {
  switch (piece.kind) {
    case Kind::Opening:
      return '<' + piece.text + '>';
    case Kind::Closing:
      return "</" + piece.text + '>';
    case Kind::Mark:
      return '<' + piece.text + "/>";
    case Kind::Value:
      return '{' + piece.text + '}';
    default:
      return piece.text;
  }
}

std::vector<std::string_view> tags_in(std::string_view line) {
  static const Pattern tag(R"(</?[0-9]++/?>|\{[0-9]++\})");
  return tag.find_all(line);
}

/// For each Opening, the index of its Closing, and the other way round.
std::vector<std::size_t> partners_in(const RichText& text) {
  std::vector<std::size_t> partners(text.size());
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i].kind == Kind::Opening) open.push_back(i);
    if (text[i].kind != Kind::Closing || open.empty()) continue;
    partners[i] = open.back();
    partners[open.back()] = i;
    open.pop_back();
  }
  return partners;
}

RichText markup_in(RichText text) {
  std::erase_if(text, [](const Inline& piece) { return piece.kind == Kind::Text; });
  return text;
}

bool is_well_nested(const RichText& numbered) {
  std::vector<std::string_view> open;
  for (const auto& [kind, number] : numbered) {
    if (kind == Kind::Opening) open.emplace_back(number);
    if (kind != Kind::Closing) continue;
    if (open.empty() || open.back() != number) return false;
    open.pop_back();
  }
  return open.empty();
}

/// Fills the places of some of a text's markup with the source's, in the source's order.
template <typename Choice>
void restore_order(RichText& text, const RichText& source, const Choice& is_chosen) {
  auto place = text.begin();
  for (const Inline& piece : source) {
    if (!is_chosen(piece)) continue;
    place = std::find_if(place, text.end(), is_chosen);
    *place++ = piece;
  }
}

}  // namespace

BareUnit::BareUnit(RichText source) {
  const auto is_idle = [](const Inline& piece) {
    return piece.kind == Kind::Mark ||
           (piece.kind == Kind::Text && std::ranges::all_of(to_code_points(piece.text), is_space));
  };
  const std::vector<std::size_t> partners = partners_in(source);
  std::size_t first = 0;
  std::size_t last = source.size();
  while (first < last) {
    if (is_idle(source[first])) {
      ++first;
    } else if (is_idle(source[last - 1])) {
      --last;
    } else if (source[first].kind == Kind::Opening && partners[first] == last - 1 && first + 1 < last) {
      ++first;
      --last;
    } else {
      break;
    }
  }
  _before.assign(source.begin(), source.begin() + first);
  _core.assign(source.begin() + first, source.begin() + last);
  _after.assign(source.begin() + last, source.end());
  if (!_core.empty() && _core.front().kind == Kind::Text) {
    const std::u32string text = to_code_points(_core.front().text);
    _before.push_back({Kind::Text, to_utf8({text.begin(), std::ranges::find_if_not(text, is_space)})});
    _core.front().text.erase(0, _before.back().text.size());
  }
  if (!_core.empty() && _core.back().kind == Kind::Text) {
    const std::u32string text = to_code_points(_core.back().text);
    const std::string blanks =
        to_utf8({std::ranges::find_if_not(std::views::reverse(text), is_space).base(), text.end()});
    _core.back().text.resize(_core.back().text.size() - blanks.size());
    _after.insert(_after.begin(), {Kind::Text, blanks});
  }

  // The text itself may have a {1}.
  std::string words;
  for (const Inline& piece : _core) words += piece.kind == Kind::Text ? piece.text : " ";
  std::set<std::string_view> taken;
  for (const std::string_view tag : tags_in(words)) {
    const std::size_t begin = tag.find_first_not_of("<{/");
    taken.insert(tag.substr(begin, tag.find_first_of(">}/", begin) - begin));
  }
  _numbered = _core;
  for (std::size_t i = 0, count = 0; i < _core.size(); ++i) {
    if (_core[i].kind == Kind::Closing) {
      _numbered[i].text = _numbered.at(partners[first + i] - first).text;
    } else if (_core[i].kind != Kind::Text) {
      do {
        _numbered[i].text = std::to_string(++count);
      } while (taken.contains(_numbered[i].text));
    }
  }
}

BareUnit::Reading BareUnit::read(std::string_view line) const {
  const RichText markup = markup_in(_numbered);
  std::map<std::string, std::pair<const Inline*, bool>, std::less<>> pieces;  // By tag, and whether it came.
  for (const Inline& piece : markup) pieces[tag_of(piece)].first = &piece;

  Reading reading;
  auto& [text, is_mended] = reading;
  std::size_t done = 0;
  for (const std::string_view tag : tags_in(line)) {
    const auto found = pieces.find(tag);
    if (found == pieces.end()) continue;
    const std::size_t at = tag.data() - line.data();
    add_inline(text, {Kind::Text, std::string(line.substr(done, at - done))});
    done = at + tag.size();
    if (std::exchange(found->second.second, true)) {
      is_mended = true;
    } else {
      text.push_back(*found->second.first);
    }
  }
  add_inline(text, {Kind::Text, std::string(line.substr(done))});
  for (const Inline& piece : markup) {
    if (pieces.at(tag_of(piece)).second) continue;
    text.push_back(piece);
    is_mended = true;
  }
  if (!is_well_nested(text)) {
    restore_order(text, markup, [](const Inline& piece) {
      return piece.kind == Kind::Opening || piece.kind == Kind::Closing;
    });
    is_mended = true;
  }
  // One may be the start of something, and the next its end.
  restore_order(text, markup, [](const Inline& piece) { return piece.kind == Kind::Mark; });
  return reading;
}

RichText BareUnit::dressed(const RichText& numbered) const {
  std::map<std::string, const Inline*> originals;
  for (std::size_t i = 0; i < _core.size(); ++i) {
    if (_core[i].kind != Kind::Text) originals[tag_of(_numbered[i])] = &_core[i];
  }
  RichText text;
  for (const Inline& piece : _before) add_inline(text, piece);
  for (const Inline& piece : numbered) {
    add_inline(text, piece.kind == Kind::Text ? piece : *originals.at(tag_of(piece)));
  }
  for (const Inline& piece : _after) add_inline(text, piece);
  return text;
}

std::optional<RichText> BareUnit::numbered(const BareUnit& translation) const {
  std::multimap<std::pair<Kind, std::string_view>, std::string_view> unused;
  for (std::size_t i = 0; i < _core.size(); ++i) {
    const Kind kind = _core[i].kind;
    if (kind != Kind::Text && kind != Kind::Closing) {
      unused.insert({{kind, _core[i].text}, _numbered[i].text});
    }
  }
  RichText text = translation._core;
  const std::vector<std::size_t> partners = partners_in(text);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i].kind == Kind::Closing) text[i].text = text[partners[i]].text;
    if (text[i].kind == Kind::Closing || text[i].kind == Kind::Text) continue;
    const auto [match, end] = unused.equal_range({text[i].kind, text[i].text});
    if (match == end) return std::nullopt;
    text[i].text = match->second;
    unused.erase(match);
  }
  return unused.empty() ? std::optional(std::move(text)) : std::nullopt;
}

std::string tagged_line(const RichText& numbered) {
  std::string line;
  for (const Inline& piece : numbered) line += tag_of(piece);
  return line;
}

}  // namespace zoo::nmt
