#include "plugins/nmt/documents/html_text.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <utility>

#include "plugins/nmt/documents/html_syntax.h"
#include "plugins/nmt/documents/inlines.h"
#include "plugins/nmt/documents/stored_pair.h"
#include "zoo/pattern.h"

namespace zoo::nmt {
namespace {

/// Leaves a gap in place of each <br> after which no sentence goes on, as in an address.
void part_lines(std::vector<HtmlTokens::Token>& tokens) {
  std::string_view next_word;
  for (HtmlTokens::Token& token : std::views::reverse(tokens)) {
    if (token.piece.kind == Inline::Kind::Text) {
      next_word = token.piece.text;
    } else if (name_of_tag(token.piece.text) == "br" && !starts_in_lower_case(std::exchange(next_word, {}))) {
      token.stretch = {};
    }
  }
  std::erase_if(tokens, [](const HtmlTokens::Token& token) { return token.stretch.empty(); });
}

bool is_no_part_at_an_edge(const Inline& piece) {
  return piece.kind == Inline::Kind::Mark || piece.text == " " ||
         (piece.kind == Inline::Kind::Value && name_of_tag(piece.text) == "img");
}

using Range = std::pair<std::size_t, std::size_t>;  // A start and a count.

/// The contents of the outer elements, if they stand each by itself, as the links of a menu do.
std::vector<Range> items_of(std::span<const Inline> run) {
  std::vector<Range> items;
  bool are_apart = true;
  for (std::size_t i = 0, depth = 0, begin = 0; i < run.size(); ++i) {
    if (run[i].kind == Inline::Kind::Opening) {
      if (depth++ == 0) begin = i + 1;
    } else if (run[i].kind == Inline::Kind::Closing) {
      const std::span<const Inline> content = run.subspan(begin, i - begin);
      if (--depth > 0 || !has_letter(content)) continue;
      const bool goes_on = name_of_tag(run[i].text) != "a" &&
                           starts_in_lower_case(plain_text({content.begin(), content.end()}));
      are_apart = are_apart && (items.empty() || !goes_on);
      items.emplace_back(begin, content.size());
    } else if (depth == 0 && (run[i].kind == Inline::Kind::Value || has_letter(run.subspan(i, 1)))) {
      return {};
    }
  }
  return are_apart ? items : std::vector<Range>();
}

/// In the quotes that `old` has, or in double ones.
std::string attribute_value(std::string_view text, std::string_view old) {
  static const Pattern apostrophe("'");
  static const Pattern quotation_mark("\"");
  return old.starts_with('\'') ? '\'' + apostrophe.replace(escape_html(text), "&#39;") + '\''
                               : '"' + quotation_mark.replace(escape_html(text), "&quot;") + '"';
}

}  // namespace

HtmlText::HtmlText(TextDocument& document, HtmlTokens found)
    : _first_unit(document.units().size()), _tags(std::move(found.tags)), _title(found.title) {
  part_lines(found.tokens);
  RichText run;
  std::vector<std::string_view> stretches;
  const auto end_run = [&] {
    pair_tags(run);
    add_run(document, run, stretches);
    run.clear();
    stretches.clear();
  };
  for (HtmlTokens::Token& token : found.tokens) {
    const std::string_view gap(run.empty() ? token.stretch.begin() : stretches.back().end(),
                               token.stretch.begin());
    if (gap.find('<') != std::string_view::npos) {
      end_run();
    } else if (!gap.empty()) {
      run.push_back({Inline::Kind::Text, " "});
      stretches.push_back(gap);
    }
    run.push_back(std::move(token.piece));
    stretches.push_back(token.stretch);
  }
  end_run();

  for (const HtmlTokens::Tag& tag : _tags) {
    for (const HtmlTokens::Attribute& attribute : tag.attributes) {
      if (attribute.text) document.add_unit({{Inline::Kind::Text, *attribute.text}}, attribute.stretch);
    }
  }
}

void HtmlText::add_run(TextDocument& document, std::span<const Inline> run,
                       std::span<const std::string_view> stretches) {
  if (!has_letter(run)) return;
  while (is_no_part_at_an_edge(run.back())) run = run.first(run.size() - 1);
  while (is_no_part_at_an_edge(run.front())) {
    run = run.subspan(1);
    stretches = stretches.subspan(1);
  }
  const std::vector<Range> items = items_of(run);
  for (const auto& [begin, count] : items) {
    add_run(document, run.subspan(begin, count), stretches.subspan(begin));
  }
  if (!items.empty()) return;
  RichText source;
  for (const Inline& piece : run) add_inline(source, piece);
  _passages.push_back(spanning(stretches[0], stretches[run.size() - 1]));
  document.add_unit(std::move(source), _passages.back());
}

std::vector<Edit> HtmlText::edits(Translations translations, const std::string& language) const {
  std::map<std::string_view, std::string> new_tags;
  for (std::size_t unit = _first_unit + _passages.size(); const HtmlTokens::Tag& tag : _tags) {
    std::vector<Edit> values;
    for (const auto& [old, text] : tag.attributes) {
      if (!text) {
        if (!language.empty()) values.push_back({old, attribute_value(language, old)});
      } else if (const std::optional<RichText>& translation = translations[unit++].text) {
        values.push_back({old, attribute_value(plain_text(*translation), old)});
      }
    }
    new_tags.emplace(tag.stretch, edited(tag.stretch, std::move(values)));
  }

  std::vector<Edit> result;
  for (std::size_t unit = _first_unit; const std::string_view passage : _passages) {
    const Translations own = translations.subspan(unit++, 1);
    const std::optional<RichText>& translation = own[0].text;
    if (!translation) continue;
    std::string written;
    for (const Inline& piece : *translation) {
      if (piece.kind == Inline::Kind::Text) {
        written += escape_html(piece.text);
      } else {
        const auto tag = new_tags.find(piece.text);
        written += tag == new_tags.end() ? piece.text : tag->second;
      }
    }
    const bool is_title =
        !_title.empty() && passage.begin() >= _title.begin() && passage.end() <= _title.end();
    if (const std::string note = review_note(own); !note.empty() && !is_title) {
      written += "<!-- " + note + " -->";
    }
    result.push_back({passage, std::move(written)});
  }
  // Those in a passage that was translated went with it.
  for (const HtmlTokens::Tag& tag : _tags) result.push_back({tag.stretch, new_tags.at(tag.stretch)});
  return result;
}

}  // namespace zoo::nmt
