#include "plugins/nmt/documents/markdown_inlines.h"

#include <cmark-gfm-extension_api.h>

#include <algorithm>
#include <cctype>
#include <string_view>
#include <utility>

#include "plugins/nmt/documents/html_syntax.h"
#include "plugins/nmt/documents/inlines.h"
#include "plugins/nmt/documents/markdown_syntax.h"
#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

constexpr int deepest_inline = 100;

/// A line of GitHub's alerts, or of a site generator's admonitions and templates.
bool is_directive(std::string_view line) {
  static const Pattern directive(R"(^\s*(?:\[!\w+\]|:::|!!! |\{[%{].*[%}]\}\s*\z))");
  return !directive.find_all(line).empty();
}

/// The tree does not say how its markup was written, and its columns are unreliable. So this follows the tree
/// through the block's text.
class InlineReader {
 public:
  InlineReader(cmark_node* block, const std::string& place)
      : _block(block), _place(place), _rest(cmark_node_get_string_content(block)) {}

  std::vector<MarkdownPassage> read() && {
    if (_rest.starts_with("$$")) return {};
    _is_directive = is_directive(next_line());
    read_children(_block, 0);
    if (_rest.find_first_not_of(" \t\n\v\f") != std::string_view::npos) refuse();
    end_passage();
    return std::move(_passages);
  }

 private:
  using enum Inline::Kind;

  [[noreturn]] void refuse() const {
    throw InputError(
        cat(_place, ": cannot tell text from markup at ", quote(next_line()), ". Put it in `code`."));
  }

  std::string_view next_line() const { return _rest.substr(0, _rest.find('\n')); }

  /// "&amp;", if such a thing comes next.
  std::string_view next_reference() const {
    const std::size_t end =
        _rest.starts_with('&') ? _rest.substr(0, 34).find_first_of("; &\n", 1) : std::string_view::npos;
    return end != std::string_view::npos && _rest[end] == ';' ? _rest.substr(0, end + 1) : std::string_view();
  }

  std::string take(std::size_t size) {
    if (size > _rest.size()) refuse();
    std::string taken(_rest.substr(0, size));
    _rest.remove_prefix(size);
    _passage.last_line += std::ranges::count(taken, '\n');
    return taken;
  }

  /// Markup that spells `meaning`. A search checks all the text that it is given, so it gets only enough for
  /// that.
  std::string take(const Pattern& pattern, std::string_view meaning) {
    std::size_t enough = std::min(_rest.size(), 2048 + (10 * meaning.size()));
    while (enough < _rest.size() && (static_cast<unsigned char>(_rest[enough]) & 0xC0U) == 0x80) ++enough;
    const std::vector<std::string_view> found = pattern.find_all(_rest.substr(0, enough));
    if (found.empty()) refuse();
    return take(found[0].size());
  }

  /// What was written for these characters.
  std::string take_spelling_of(std::string_view text) {
    const std::string_view from = _rest;
    while (!text.empty()) {
      const std::string_view reference = next_reference();
      const std::string meant = unescape_html(reference);
      if (meant != reference && text.starts_with(meant)) {
        _rest.remove_prefix(reference.size());
        text.remove_prefix(meant.size());
        continue;
      }
      const bool is_escaped = _rest.size() > 1 && _rest[0] == '\\' && _rest[1] == text[0] &&
                              std::ispunct(static_cast<unsigned char>(text[0])) != 0;
      if (!is_escaped && !_rest.starts_with(text[0])) refuse();
      _rest.remove_prefix(is_escaped ? 2 : 1);
      text.remove_prefix(1);
    }
    return take(from.size() - std::exchange(_rest, from).size());
  }

  void add(Inline::Kind kind, std::string text) { add_inline(_passage.text, {kind, std::move(text)}); }

  /// Makes one Value of what `read` takes.
  template <typename Read>
  void add_verbatim(const Read& read) {
    const std::string_view from = _rest;
    RichText before = std::exchange(_passage.text, {});
    read();
    _passage.text = std::move(before);
    add(Value, {from.begin(), _rest.begin()});
  }

  void end_passage() {
    pair_tags(_passage.text);
    if (!_is_directive && has_letter(_passage.text)) _passages.push_back(_passage);
  }

  void read_children(cmark_node* parent, int depth) {
    if (depth > deepest_inline) {
      throw InputError(cat(_place, ": markup is nested over ", deepest_inline, " deep."));
    }
    for (cmark_node* node = cmark_node_first_child(parent); node != nullptr; node = cmark_node_next(node)) {
      if (cmark_node_get_type(node) == CMARK_NODE_HTML_INLINE) {
        node = read_html(node, depth);
      } else {
        read_node(node, depth);
      }
    }
  }

  void read_node(cmark_node* node, int depth) {
    static const Pattern code(R"((?s)^(`++).+?(?<!`)\1(?!`))");
    static const Pattern footnote(R"(^\[\^(?:\\.|[^\]])*+\])");
    switch (cmark_node_get_type(node)) {
      case CMARK_NODE_TEXT:
        read_text(cmark_node_get_literal(node));
        break;
      case CMARK_NODE_SOFTBREAK:
      case CMARK_NODE_LINEBREAK:
        read_break(cmark_node_get_type(node) == CMARK_NODE_LINEBREAK, depth);
        break;
      case CMARK_NODE_CODE:
        add(Value, take(code, cmark_node_get_literal(node)));
        break;
      case CMARK_NODE_HTML_INLINE:
        add(Mark, take(std::string_view(cmark_node_get_literal(node)).size()));
        break;
      case CMARK_NODE_FOOTNOTE_REFERENCE:
        add(Mark, take(footnote, ""));
        break;
      case CMARK_NODE_LINK:
      case CMARK_NODE_IMAGE:
        read_link(node, depth);
        break;
      default:
        read_emphasis(node, depth);
    }
  }

  void read_text(std::string_view text) {
    // Other tools' syntax, which escapes would break: formulae, templates, wiki links, anchors and emoji.
    static const Pattern foreign(R"re((?x) \$\$ [^$]+ \$\$ | \$ (?! \s ) [^$]++ (?<! \s ) \$ (?! \w )
      | \{\{ [^{}]* \}\} | \{ [%\#.:] [^{}]* \} | \[\[ [^\[\]]* \]\] | \[\^ [^\[\]\s]+ \] | \B : [a-z] [a-z0-9_+-]* : )re");
    const auto read_words = [&](std::string_view words) {
      take_spelling_of(words);
      add(Text, std::string(words));
    };
    for (const std::string_view found : foreign.find_all(text)) {
      read_words({text.begin(), found.begin()});
      add(found.starts_with("{#") ? Mark : Value, take_spelling_of(found));  // An anchor must stay last.
      text = {found.end(), text.end()};
    }
    read_words(text);
  }

  void read_break(bool is_hard, int depth) {
    const bool has_backslash = _rest.starts_with('\\');
    const std::size_t line = _passage.last_line;
    take(next_line().size() + 1);
    if (!has_backslash) take(std::min(_rest.find_first_not_of(" \t"), _rest.size()));
    const bool next_is_directive = is_directive(next_line());
    const bool ends_sentence =
        _is_directive || next_is_directive || (is_hard && !starts_in_lower_case(next_line()));
    if (depth > 0 || !ends_sentence) {
      const char* hard_break = has_backslash ? "\\\n" : "  \n";
      add(Text, " ");
      if (is_hard) add(Mark, hard_break);
      return;
    }
    if (has_backslash) add(Mark, "\\");
    _passage.last_line = line;
    end_passage();
    _passage = {.first_line = line + 1, .last_line = line + 1};
    _is_directive = next_is_directive;
  }

  void read_emphasis(cmark_node* node, int depth) {
    const bool is_double = cmark_node_get_type(node) == CMARK_NODE_STRONG || _rest.starts_with("~~");
    const std::string delimiter = take(is_double ? 2 : 1);
    if (!is_emphasis(node) || delimiter.find_first_not_of("*_~") != std::string::npos) refuse();
    add(Opening, delimiter);
    read_children(node, depth + 1);
    add(Closing, take_spelling_of(delimiter));
  }

  void read_link(cmark_node* node, int depth) {
    static const Pattern target(R"re((?xs) ^ \] (?:
      \( \s* (?: < (?: \\. | [^<>\n] )*+ > | (?<url> (?: \\ \S | [^\ \t\n()] | \( (?&url) \) )*+ ) ) \s*
         (?: " (?: \\. | [^"] )*+ " | ' (?: \\. | [^'] )*+ ' | \( (?: \\. | [^()] )*+ \) )? \s* \)
      | \[ (?: \\. | [^\[\]] )*+ \] )? )re");
    const bool is_image = cmark_node_get_type(node) == CMARK_NODE_IMAGE;
    if (!is_image && !_rest.starts_with('[')) {  // An address by itself.
      if (_rest.starts_with('<')) {
        add(Value, take(_rest.find('>') + 1));
      } else {
        add_verbatim([&] { read_children(node, depth + 1); });
      }
      return;
    }
    add(Opening, take_spelling_of(is_image ? "![" : "["));
    const std::string_view from = _rest;
    read_children(node, depth + 1);
    const std::string_view label(from.begin(), _rest.begin());
    const std::string closing = take(target, cat(cmark_node_get_url(node), cmark_node_get_title(node)));
    // The words of [this] are also the name of its address, which must stay.
    add(Closing, closing == "]" || closing == "][]" ? cat("][", label, ']') : closing);
  }

  /// Returns the last node that it took.
  cmark_node* read_html(cmark_node* node, int depth) {
    static const Pattern code(R"((?i)^<(?:code|kbd|samp|var|tt|script|style|svg|math)[\s>])");
    const std::string_view start = cmark_node_get_literal(node);
    const std::string name = name_of_tag(start);
    if (name == "img") {
      add(Value, take(start.size()));
    } else if (start.ends_with("/>") || (code.find_all(start).empty() && !forbids_translation(start))) {
      read_node(node, depth);
    } else {
      add_verbatim([&] {
        for (int open = 0;; node = cmark_node_next(node)) {
          read_node(node, depth + 1);
          const std::string_view tag =
              cmark_node_get_type(node) == CMARK_NODE_HTML_INLINE ? cmark_node_get_literal(node) : "";
          if (name_of_tag(tag) == name) open += tag.starts_with("</") ? -1 : 1;
          if (open == 0 || cmark_node_next(node) == nullptr) return;
        }
      });
    }
    return node;
  }

  cmark_node* _block;
  const std::string& _place;
  std::string_view _rest;
  MarkdownPassage _passage;
  bool _is_directive = false;
  std::vector<MarkdownPassage> _passages;
};

}  // namespace

std::vector<MarkdownPassage> read_markdown_inlines(cmark_node* block, const std::string& place) {
  return InlineReader(block, place).read();
}

}  // namespace zoo::nmt
