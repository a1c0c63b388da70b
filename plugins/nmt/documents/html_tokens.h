#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/nmt/documents/text_document.h"

namespace zoo::nmt {

/// What there is to translate in HTML, as stretches of its document. Anything else lies in the gaps between
/// them.
struct HtmlTokens {
  /// A word, or a tag or element that may stand in a sentence. Tags are Marks.
  struct Token {
    std::string_view stretch;
    Inline piece;
  };

  struct Attribute {
    std::string_view stretch;         ///< Its value, with the quotes.
    std::optional<std::string> text;  ///< Nothing if it names the page's language.
  };

  struct Tag {
    std::string_view stretch;
    std::vector<Attribute> attributes;
  };

  std::vector<Token> tokens;  ///< In the order of the text.
  std::vector<Tag> tags;
  std::string_view title;  ///< Which can hold no comment.
};

/// `html` is `stretch` itself, or a copy with blanks in place of another format's syntax.
HtmlTokens read_html_tokens(const TextDocument& document, std::string_view stretch, std::string_view html);

}  // namespace zoo::nmt
