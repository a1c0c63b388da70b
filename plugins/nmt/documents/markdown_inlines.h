#pragma once

#include <cmark-gfm.h>

#include <cstddef>
#include <string>
#include <vector>

#include "plugins/nmt/documents/document.h"

namespace zoo::nmt {

/// Whole lines of a block's content, counted from 0. Its markup is as it was written.
struct MarkdownPassage {
  RichText text;
  std::size_t first_line = 0;
  std::size_t last_line = 0;
};

/// What there is to translate in a paragraph, a heading or a cell: all of it, unless hard breaks or other
/// tools' directives part it. `place` is for messages.
std::vector<MarkdownPassage> read_markdown_inlines(cmark_node* block, const std::string& place);

}  // namespace zoo::nmt
