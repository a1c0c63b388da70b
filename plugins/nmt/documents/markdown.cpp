#include "plugins/nmt/documents/markdown.h"

#include <cmark-gfm-extension_api.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "plugins/nmt/documents/html_syntax.h"
#include "plugins/nmt/documents/html_text.h"
#include "plugins/nmt/documents/inlines.h"
#include "plugins/nmt/documents/markdown_inlines.h"
#include "plugins/nmt/documents/markdown_syntax.h"
#include "plugins/nmt/documents/text_document.h"
#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

/// With blanks in place of a site generator's settings, so that all else keeps its place.
std::string without_front_matter(std::string_view text) {
  static const Pattern front_matter(R"re((?x) ^ (--- | \+\+\+) \h* \R (?= \s* (?: \# | [\w"'-]+ \h* [:=] ) )
    (?: [^\r\n]*+ \R )*? (?: \1 | \.\.\. ) \h* (?= \R | \z ) )re");
  std::string rest(text);
  for (const std::string_view found : front_matter.find_all(text)) {
    std::replace_if(
        rest.begin(), rest.begin() + std::ssize(found), [](char c) { return c != '\r' && c != '\n'; }, ' ');
  }
  return rest;
}

/// Without the end of the last.
std::vector<std::string> lines_of_content(std::string_view content) {
  return split(content.substr(0, content.find_last_not_of('\n') + 1), '\n');
}

class Markdown : public TextDocument {
 public:
  Markdown(std::string bytes, const std::string& file) : TextDocument(std::move(bytes), file) {
    const MarkdownTree tree(without_front_matter(text()));
    for (cmark_node* node : tree.nodes()) {
      const std::string_view type = cmark_node_get_type_string(node);
      if (type == "html_block") read_html(node);
      if (_kept_depth > 0) continue;
      if (type == "paragraph" || type == "heading") read_block(node, type == "heading");
      if (type == "table_header" || type == "table_row") read_row(node, type == "table_header");
    }
  }

 private:
  struct Passage {
    std::string_view stretch;
    std::size_t unit;
    MarkdownPlace place;
    std::string_view indentation;  // Of its second line, with the signs of quotations.
  };

  [[noreturn]] void refuse_at(std::size_t line) const {
    throw InputError(place(lines()[std::min(line, lines().size() - 1)]) +
                     ": cannot find this block's text in its lines. Put a blank line above and below it.");
  }

  /// Each of a block's lines in the file, without what marks it as part of a list, a quotation or a heading.
  std::vector<std::string_view> locate(const std::vector<std::string>& content, std::size_t from,
                                       bool is_heading) {
    const auto find = [&](std::size_t line, std::string_view wanted) {
      if (line >= lines().size()) refuse_at(from);
      const std::string_view whole = lines()[line];
      const std::size_t at = whole.rfind(wanted);
      const bool is_there = at != std::string_view::npos && (is_heading || trim(whole.substr(at)) == wanted);
      return is_there ? std::optional(whole.substr(at, wanted.size())) : std::nullopt;
    };
    std::vector<std::string_view> found;
    for (_line = from; found.size() < content.size(); ++_line) {
      const std::string_view wanted = trim(content[found.size()]);
      std::optional<std::string_view> stretch = find(_line, wanted);
      if (!stretch) {
        stretch = find(_line, escape_pipes(wanted));  // Above a table, the parser has unescaped them.
      }
      if (stretch) {
        found.push_back(*stretch);
      } else if (!found.empty()) {  // Definitions of links may come first.
        refuse_at(from);
      }
    }
    return found;
  }

  void read_block(cmark_node* block, bool is_heading) {
    if (cmark_node_first_child(block) == nullptr) return;
    // A paragraph right above a table has no place of its own: the table starts with it.
    const bool has_place = cmark_node_get_start_line(block) > 0;
    const std::vector<std::string_view> found =
        locate(lines_of_content(cmark_node_get_string_content(block)),
               cmark_node_get_start_line(has_place ? block : cmark_node_next(block)) - 1, is_heading);
    const std::size_t first = _line - found.size();
    const auto before = [&](std::size_t i) {
      return std::string_view(lines()[first + i].begin(), found[i].begin());
    };
    const bool follows_hashes = before(0).find('#') != std::string_view::npos;
    for (MarkdownPassage& passage : read_markdown_inlines(block, place(found[0]))) {
      const std::string_view stretch = spanning(found.at(passage.first_line), found.at(passage.last_line));
      _passages.push_back({stretch, add_unit(std::move(passage.text), stretch),
                           follows_hashes ? MarkdownPlace::Heading : MarkdownPlace::Line,
                           before(std::min(passage.first_line + 1, passage.last_line))});
    }
  }

  void read_row(cmark_node* row, bool is_header) {
    cmark_node* above = cmark_node_previous(cmark_node_parent(row));
    const bool follows_paragraph = is_header && above != nullptr && cmark_node_get_start_line(above) == 0;
    const std::size_t line = follows_paragraph ? _line : cmark_node_get_start_line(row) - 1;
    std::string_view rest = lines().at(line);
    for (cmark_node* cell = cmark_node_first_child(row); cell != nullptr; cell = cmark_node_next(cell)) {
      if (cmark_node_first_child(cell) == nullptr) continue;  // One that fills up a short row has no content.
      const std::string content = escape_pipes(cmark_node_get_string_content(cell));
      const std::size_t at = rest.find(content);
      if (at == std::string_view::npos) refuse_at(line);
      const std::string_view stretch = rest.substr(at, content.size());
      rest.remove_prefix(at + content.size());
      for (MarkdownPassage& passage : read_markdown_inlines(cell, place(stretch))) {
        _passages.push_back({stretch, add_unit(std::move(passage.text), stretch), MarkdownPlace::Cell});
      }
    }
  }

  void read_html(cmark_node* block) {
    const std::vector<std::string_view> found =
        locate(lines_of_content(cmark_node_get_literal(block)), cmark_node_get_start_line(block) - 1, false);
    const std::string_view stretch = spanning(found.front(), found.back());
    std::string html(stretch.size(), ' ');
    for (const std::string_view line : found) html.replace(line.begin() - stretch.begin(), line.size(), line);
    const std::size_t kept = follow_kept_element(html);
    if (kept < html.size()) {
      _blocks.emplace_back(
          *this, read_html_tokens(*this, stretch.substr(kept), std::string_view(html).substr(kept)));
    }
  }

  /// An element with translate="no" may hold Markdown, and end in a later block. Returns how much of this
  /// block belongs to an earlier one's.
  std::size_t follow_kept_element(std::string_view html) {
    static const Pattern tags(
        R"((?s)<!--.*?(?:-->|\z)(*SKIP)(*F)|</?(?!(?i)(?:img|input|meta|[bh]r)\b)[A-Za-z][^<>]*+(?<!/)>)");
    std::size_t kept = _kept_depth > 0 ? html.size() : 0;
    for (const std::string_view tag : tags.find_all(html)) {
      if (_kept_depth == 0 && forbids_translation(tag)) _kept_name = name_of_tag(tag);
      if (name_of_tag(tag) != _kept_name) continue;
      _kept_depth += tag.starts_with("</") ? -1 : 1;
      if (_kept_depth > 0) continue;
      _kept_name.clear();
      kept = std::min<std::size_t>(kept, tag.end() - html.begin());
    }
    return kept;
  }

  std::vector<Edit> edits(Translations translations, const std::string& language) const override {
    static const Pattern ending(R"((?:\\|\{[^{}]*\})?\z)");  // A hard break or an anchor must stay last.
    std::vector<Edit> result;
    for (const Passage& passage : _passages) {
      const std::optional<RichText>& translation = translations[passage.unit].text;
      if (!translation) continue;
      std::string written = write_markdown(*translation, passage.place);
      if (const std::string note = review_note(translations.subspan(passage.unit, 1)); !note.empty()) {
        const std::vector<std::string_view> last = ending.find_all(written);
        const bool is_markup = !last.empty() && translation->back().kind != Inline::Kind::Text;
        written.insert(written.size() - (is_markup ? last[0].size() : 0), "<!-- " + note + " -->");
      }
      result.push_back({passage.stretch, join(split(written, '\n'), cat(line_end(), passage.indentation))});
    }
    for (const HtmlText& block : _blocks) {
      std::ranges::move(block.edits(translations, language), std::back_inserter(result));
    }
    return result;
  }

  std::vector<Passage> _passages;
  std::vector<HtmlText> _blocks;
  std::size_t _line = 0;  // After the block that was located last.
  std::string _kept_name;
  int _kept_depth = 0;
};

}  // namespace

std::unique_ptr<Document> parse_markdown(std::string bytes, const std::string& name) {
  return std::make_unique<Markdown>(std::move(bytes), name);
}

}  // namespace zoo::nmt
