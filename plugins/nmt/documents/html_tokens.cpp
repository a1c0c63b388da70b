#include "plugins/nmt/documents/html_tokens.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <span>
#include <utility>

#include "plugins/nmt/documents/html_syntax.h"
#include "plugins/nmt/documents/inlines.h"
#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

constexpr int deepest_element = 512;

enum class Role : std::uint8_t { Block, Phrase, Picture, Code, Program };

Role role_of(const GumboElement& element) {
  static const std::map<GumboTag, Role> roles = [] {
    std::map<GumboTag, Role> table;
    for (const auto& [role, names] : {
             std::pair{Role::Phrase,
                       "a abbr acronym b bdi bdo big br cite data del dfn em font i ins label mark nobr "
                       "q rb ruby s small span strike strong sub sup time u wbr"},
             {Role::Picture, "img input"},
             {Role::Code, "code kbd math rp rt samp svg tt var"},
             {Role::Program, "iframe listing noembed noframes plaintext pre script style textarea xmp"},
         }) {
      for (const std::string& name : split(names, ' ')) table[gumbo_tag_enum(name.c_str())] = role;
    }
    table[GUMBO_TAG_UNKNOWN] = Role::Phrase;
    return table;
  }();
  const auto found = roles.find(element.tag);
  return found == roles.end() ? Role::Block : found->second;
}

std::string attribute_of(const GumboElement& element, const char* name) {
  const GumboAttribute* attribute = gumbo_get_attribute(&element.attributes, name);
  return attribute == nullptr ? "" : fold(attribute->value);
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// Whether people read the attribute.
bool is_shown(const GumboElement& element, std::string_view name) {
  if (element.tag == GUMBO_TAG_META) {
    return name == "content" && is_one_of(attribute_of(element, "name") + attribute_of(element, "property"),
                                          {"description", "keywords", "og:title", "og:description",
                                           "twitter:title", "twitter:description"});
  }
  if (name == "value") {  // That of a button with a name is sent to the server.
    return element.tag == GUMBO_TAG_INPUT && attribute_of(element, "name").empty() &&
           is_one_of(attribute_of(element, "type"), {"button", "reset", "submit"});
  }
  return is_one_of(name, {"alt", "title", "placeholder", "label", "aria-label"});
}

/// Gumbo's time grows with the square of the depth, so this cannot wait for its tree.
bool is_far_too_deep(std::string_view html) {
  static const Pattern tags(
      R"re((?xi) </? (?! (?: area | base | br | col | d[dt] | hr | img | input | li | link | meta
    | option | p | param | source | t[dhr] | track | wbr ) \b ) [a-z] [\w:-]*+ (?! [^<>]* /> ) )re");
  std::map<std::string, int> open;
  int depth = 0;
  for (const std::string_view tag : tags.find_all(html)) {
    int& count = open[name_of_tag(tag)];
    const int step = tag[1] == '/' ? -std::min(count, 1) : 1;
    count += step;
    depth += step;
    if (depth > 20 * deepest_element) return true;
  }
  return false;
}

class TokenReader {
 public:
  TokenReader(const TextDocument& document, std::string_view stretch, std::string_view html)
      : _document(document), _stretch(stretch), _html(html) {}

  HtmlTokens read() && {
    if (is_far_too_deep(_html)) refuse_depth();
    const HtmlTree tree(_html);
    _language = language_of(tree.root().v.element);
    visit(tree.root(), true, 0);
    // The parser moves what is misplaced, and opens again what is left open.
    std::ranges::stable_sort(_found.tokens, {},
                             [](const HtmlTokens::Token& token) { return token.stretch.begin(); });
    std::string_view last = _stretch.substr(0, 0);
    std::erase_if(_found.tokens, [&](const HtmlTokens::Token& token) {
      if (token.stretch.begin() < last.end()) return true;
      last = token.stretch;
      return false;
    });
    return std::move(_found);
  }

 private:
  [[noreturn]] void refuse_depth() const {
    throw InputError(cat(_document.place(_stretch), ": HTML is nested over ", deepest_element,
                         " deep. Look for tags that are never closed."));
  }

  static std::string language_of(const GumboElement& element) {
    const std::string tag = attribute_of(element, "lang");
    return tag.substr(0, tag.find_first_of("-_"));
  }

  std::string_view stretch_of(GumboStringPiece piece) const {
    return piece.length == 0 ? std::string_view() : _stretch.substr(piece.data - _html.data(), piece.length);
  }

  void add(Inline::Kind kind, std::string_view stretch) {
    if (!stretch.empty()) _found.tokens.push_back({stretch, {kind, std::string(stretch)}});
  }

  void visit(const GumboNode& node, bool is_translated, int depth) {
    if (depth > deepest_element) refuse_depth();
    if (node.type == GUMBO_NODE_ELEMENT || node.type == GUMBO_NODE_TEMPLATE) {
      visit_element(node.v.element, is_translated, depth);
    } else if (is_translated && node.type == GUMBO_NODE_COMMENT) {
      add(Inline::Kind::Mark, stretch_of(node.v.text.original_text));
    } else if (is_translated && node.type == GUMBO_NODE_TEXT) {
      add_words(node.v.text.original_text, node.parent->v.element.tag == GUMBO_TAG_TITLE);
    }
  }

  void visit_element(const GumboElement& element, bool is_in_translated, int depth) {
    const Role role = role_of(element);
    const std::string_view start = stretch_of(element.original_tag);
    std::string_view end = stretch_of(element.original_end_tag);
    if (name_of_tag(end) != name_of_tag(start)) end = {};  // It was closed by another's.
    const std::string language = language_of(element);
    const bool is_foreign = !language.empty() && !_language.empty() && language != _language;
    const bool is_translated = !is_foreign && !forbids_translation(start) &&
                               (is_in_translated || attribute_of(element, "translate") == "yes");

    const bool is_in_sentence = is_in_translated && role != Role::Block && role != Role::Program;
    if (is_in_sentence && role == Role::Picture) {
      add(Inline::Kind::Value, start);
    } else if (is_in_sentence && (role == Role::Code || !is_translated)) {
      if (!start.empty() && !end.empty() && start.begin() < end.begin()) {
        add(Inline::Kind::Value, spanning(start, end));
      }
      return;
    } else if (is_in_sentence) {
      add(Inline::Kind::Mark, start);
      add(Inline::Kind::Mark, end);
    }
    if (is_translated && !start.empty()) add_attributes(element, start);
    if (role == Role::Code || role == Role::Program) return;
    for (const void* child : std::span(element.children.data, element.children.length)) {
      visit(*static_cast<const GumboNode*>(child), is_translated, depth + 1);
    }
  }

  /// The text of a node may span tags that the parser ignored, or that ended nothing, as </body> does.
  void add_words(GumboStringPiece text, bool is_title) {
    static const Pattern plain_words(R"(\S+)");
    static const Pattern words(R"re((?x)
      (?: < [/!?A-Za-z] (?: = \s* "[^"]*" | = \s* '[^']*' | [^>] )*+ >? | &nbsp; ) (*SKIP)(*F)
      | (?: [^\s<&]++ | < (?! [/!?A-Za-z] ) | & (?! nbsp; ) )++ )re");
    if (is_title) _found.title = stretch_of(text);
    for (const std::string_view word : (is_title ? plain_words : words).find_all({text.data, text.length})) {
      _found.tokens.push_back(
          {stretch_of({word.data(), word.size()}), {Inline::Kind::Text, unescape_html(word)}});
    }
  }

  void add_attributes(const GumboElement& element, std::string_view start) {
    HtmlTokens::Tag tag{start};
    for (const void* entry : std::span(element.attributes.data, element.attributes.length)) {
      const GumboAttribute& attribute = *static_cast<const GumboAttribute*>(entry);
      if (!has_letter(std::string_view(attribute.value))) continue;
      // A second <html> or <body> gives its attributes to the first.
      const std::string_view value = stretch_of(attribute.original_value);
      if (value.empty() || value.begin() < start.begin() || value.end() > start.end()) continue;
      if (is_one_of(attribute.name, {"lang", "xml:lang"})) {
        tag.attributes.push_back({value});
      } else if (is_shown(element, attribute.name)) {
        tag.attributes.push_back({value, attribute.value});
      }
    }
    if (!tag.attributes.empty()) _found.tags.push_back(std::move(tag));
  }

  const TextDocument& _document;
  std::string_view _stretch;
  std::string_view _html;
  std::string _language;
  HtmlTokens _found;
};

}  // namespace

HtmlTokens read_html_tokens(const TextDocument& document, std::string_view stretch, std::string_view html) {
  return TokenReader(document, stretch, html).read();
}

}  // namespace zoo::nmt
