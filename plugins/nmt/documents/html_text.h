#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/nmt/documents/html_tokens.h"
#include "plugins/nmt/documents/text_document.h"

namespace zoo::nmt {

/// The sentences and attributes of a page, or of a block of HTML in Markdown.
class HtmlText {
 public:
  /// Adds their units to the document.
  HtmlText(TextDocument& document, HtmlTokens found);

  /// Takes all of the document's translations.
  std::vector<Edit> edits(Translations translations, const std::string& language) const;

 private:
  /// `stretches` has one for each piece of `run`.
  void add_run(TextDocument& document, std::span<const Inline> run,
               std::span<const std::string_view> stretches);

  std::size_t _first_unit;
  std::vector<std::string_view> _passages;  ///< Their units come first, and then the attributes'.
  std::vector<HtmlTokens::Tag> _tags;
  std::string_view _title;
};

}  // namespace zoo::nmt
