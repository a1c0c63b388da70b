#include "plugins/nmt/documents/markdown_syntax.h"

#include <cmark-gfm-core-extensions.h>

#include <algorithm>
#include <mutex>

#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

cmark_node* parse_with_extensions(std::string_view text) {
  // The extensions note their special characters in global tables.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  cmark_gfm_core_extensions_ensure_registered();
  const std::unique_ptr<cmark_parser, void (*)(cmark_parser*)> parser(cmark_parser_new(CMARK_OPT_FOOTNOTES),
                                                                      cmark_parser_free);
  for (const char* name : {"autolink", "strikethrough", "table", "tasklist"}) {
    cmark_parser_attach_syntax_extension(parser.get(), cmark_find_syntax_extension(name));
  }
  cmark_parser_feed(parser.get(), text.data(), text.size());
  return cmark_parser_finish(parser.get());
}

bool is_delimiter(const Inline& piece) {
  return (piece.kind == Inline::Kind::Opening || piece.kind == Inline::Kind::Closing) &&
         piece.text.find_first_not_of("*_~") == std::string::npos;
}

std::string tag_for(const Inline& delimiter) {
  const char* weight = delimiter.text.size() == 1 ? "em>" : "strong>";
  return cat(delimiter.kind == Inline::Kind::Opening ? "<" : "</",
             delimiter.text[0] == '~' ? "del>" : weight);
}

std::string escape_markdown(std::string_view words, bool starts_line) {
  static const Pattern signs(R"([*`\[\]~]|\\(?![\p{L}\p{N}\s])|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}]))");
  static const Pattern block(R"(^(?:[#>+=|:-]|[0-9]{1,9}\K[.)](?=\s|\z)))");
  // These two become references, since older dialects have no backslash for them.
  static const Pattern reference(R"(&(?=#?\w+;))");
  static const Pattern tag(R"(<(?!\s))");
  const std::string escaped =
      signs.replace(tag.replace(reference.replace(words, "&amp;"), "&lt;"), R"(\${0})");
  return starts_line ? block.replace(escaped, R"(\${0})") : escaped;
}

std::string written_with(const RichText& text, MarkdownPlace place, bool has_tags) {
  std::string written;
  for (const Inline& piece : text) {
    const bool starts_line = written.empty() ? place == MarkdownPlace::Line : written.ends_with('\n');
    if (piece.kind == Inline::Kind::Text) {
      const std::size_t blanks =
          starts_line ? std::min(piece.text.find_first_not_of(' '), piece.text.size()) : 0;
      written += escape_markdown(std::string_view(piece.text).substr(blanks), starts_line);
    } else if (piece.text.ends_with('\n')) {
      written.resize(written.find_last_not_of(' ') + 1);
      // An empty line would end the paragraph.
      written += starts_line || &piece == &text.back() ? "<br>" : piece.text;
    } else {
      if (piece.text.starts_with('[') && written.ends_with('!')) written.insert(written.size() - 1, "\\");
      written += has_tags && is_delimiter(piece) ? tag_for(piece) : piece.text;
    }
  }
  return written;
}

}  // namespace

MarkdownTree::MarkdownTree(std::string_view text) : _root(parse_with_extensions(text), cmark_node_free) {}

std::vector<cmark_node*> MarkdownTree::nodes() const {
  const std::unique_ptr<cmark_iter, void (*)(cmark_iter*)> walk(cmark_iter_new(_root.get()), cmark_iter_free);
  std::vector<cmark_node*> found;
  while (cmark_iter_next(walk.get()) != CMARK_EVENT_DONE) {
    if (cmark_iter_get_event_type(walk.get()) == CMARK_EVENT_ENTER) {
      found.push_back(cmark_iter_get_node(walk.get()));
    }
  }
  return found;
}

bool is_emphasis(cmark_node* node) {
  const std::string_view type = cmark_node_get_type_string(node);
  return type == "emph" || type == "strong" || type == "strikethrough";
}

std::string write_markdown(const RichText& text, MarkdownPlace place) {
  static const Pattern closing_hashes(R"((?<!\S)#+\z)");
  std::string written = written_with(text, place, false);
  // Whether * and _ mean emphasis depends on what is beside them, which a translation changes.
  const auto delimiters = std::ranges::count_if(text, is_delimiter);
  if (delimiters > 0 && 2 * std::ranges::count_if(MarkdownTree(written).nodes(), is_emphasis) != delimiters) {
    written = written_with(text, place, true);
  }
  if (place == MarkdownPlace::Heading) return closing_hashes.replace(written, R"(\${0})");
  return place == MarkdownPlace::Cell ? escape_pipes(written) : written;
}

std::string escape_pipes(std::string_view text) {
  return join(split(text, '|'), "\\|");
}

}  // namespace zoo::nmt
