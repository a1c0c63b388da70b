#include "plugins/nmt/documents/html_syntax.h"

#include <algorithm>
#include <utility>

#include "zoo/memory.h"
#include "zoo/pattern.h"

namespace zoo::nmt {

HtmlTree::HtmlTree(std::string_view text) {
  GumboOptions options = kGumboDefaultOptions;
  options.max_errors = 0;  // Each would hold a copy of the open elements.
  options.userdata = this;
  options.deallocator = [](void* /*tree*/, void* /*memory*/) {};
  options.allocator = [](void* tree, std::size_t bytes) {
    HtmlTree& self = *static_cast<HtmlTree*>(tree);
    constexpr std::size_t block_bytes = 16U << 10U;
    bytes += alignof(void*) - (bytes % alignof(void*));
    if (self._blocks.empty() || self._used + bytes > self._blocks.back().size()) {
      if (bytes > block_bytes || self._blocks.size() % 64 == 63) require_memory(bytes + (64 * block_bytes));
      self._blocks.emplace_back(std::max(bytes, block_bytes));
      self._used = 0;
    }
    return static_cast<void*>(&self._blocks.back()[std::exchange(self._used, self._used + bytes)]);
  };
  _output = gumbo_parse_with_options(&options, text.data(), text.size());
}

std::string unescape_html(std::string_view text) {
  static const Pattern tag_opening("<");
  if (text.find('&') == std::string_view::npos) return std::string(text);
  const std::string page = '.' + tag_opening.replace(text, "&lt;");  // Blanks would not open the body.
  const HtmlTree tree(page);
  const auto* body = static_cast<const GumboNode*>(tree.root().v.element.children.data[1]);
  return static_cast<const GumboNode*>(body->v.element.children.data[0])->v.text.text + 1;
}

bool forbids_translation(std::string_view tag) {
  static const Pattern attribute(R"re((?xi)
    \s (?: translate \s* = \s* ["']? no | class \s* = \s* (?: ["'] (?: [^"']* \s )? )? notranslate ) (?! [\w-] )
    | = \s* (?: " [^"]* " | ' [^']* ' ) (*SKIP)(*F) )re");
  return !attribute.find_all(tag).empty();
}

}  // namespace zoo::nmt
