#pragma once

#include <gumbo.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/common/html.h"

namespace zoo::nmt {

/// A page as a browser parses it. It refers to the text.
class HtmlTree {
 public:
  explicit HtmlTree(std::string_view text);

  const GumboNode& root() const { return *_output->root; }

 private:
  /// Freed at once, since Gumbo would free by a recursion as deep as the page. The wheel's libstdc++ has no
  /// pmr.
  std::vector<std::vector<std::byte>> _blocks;
  std::size_t _used = 0;  // Of the last.
  const GumboOutput* _output = nullptr;
};

/// For text between tags. WebVTT and Markdown have HTML's character references too.
using common::escape_html;
std::string unescape_html(std::string_view text);

/// Whether a start tag has translate="no", or the older class="notranslate".
bool forbids_translation(std::string_view tag);

}  // namespace zoo::nmt
