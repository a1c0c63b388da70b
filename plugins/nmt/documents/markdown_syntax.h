#pragma once

#include <cmark-gfm.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/nmt/documents/document.h"

namespace zoo::nmt {

/// Text as GitHub parses it.
class MarkdownTree {
 public:
  explicit MarkdownTree(std::string_view text);

  /// Each before those inside it.
  std::vector<cmark_node*> nodes() const;

 private:
  std::unique_ptr<cmark_node, void (*)(cmark_node*)> _root;
};

bool is_emphasis(cmark_node* node);

enum class MarkdownPlace : std::uint8_t { Line, Heading, Cell };

/// Escapes the words, and keeps the markup as it was written. Only a hard break starts a new line.
std::string write_markdown(const RichText& text, MarkdownPlace place);

/// A cell's content, as it stands in its row.
std::string escape_pipes(std::string_view text);

}  // namespace zoo::nmt
