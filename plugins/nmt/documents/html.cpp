#include "plugins/nmt/documents/html.h"

#include <algorithm>
#include <utility>

#include "plugins/nmt/documents/html_text.h"
#include "plugins/nmt/documents/text_document.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

bool is_all_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

std::string with_references(std::string_view text) {
  std::string ascii;
  for (const char32_t c : to_code_points(text)) {
    ascii += c < 0x80 ? std::string(1, static_cast<char>(c)) : cat("&#", static_cast<unsigned>(c), ';');
  }
  return ascii;
}

class Page : public TextDocument {
 public:
  Page(std::string bytes, const std::string& file)
      : TextDocument(std::move(bytes), file), _html(*this, read_html_tokens(*this, text(), text())) {}

 private:
  std::vector<Edit> edits(Translations translations, const std::string& language) const override {
    static const Pattern charset(
        R"((?i)(?:<meta\s[^<>]*?\bcharset|^<\?xml\s[^<>]*?encoding)\s*=\s*["']?\K[\w:.-]+)");
    static const Pattern whole_page(R"((?i)<html\b|<!doctype\b)");
    std::vector<Edit> result = _html.edits(translations, language);
    const std::vector<std::string_view> charsets = charset.find_all(text());
    if (charsets.empty() && is_all_ascii(text()) && !whole_page.find_all(text()).empty()) {
      // A browser would have to guess the encoding of anything else.
      for (Edit& edit : result) edit.text = with_references(edit.text);
    } else if (any_is_translated(translations) || !is_all_ascii(text())) {
      for (const std::string_view declared : charsets) {
        if (fold(declared) != "utf-8") result.push_back({declared, "utf-8"});
      }
    }
    return result;
  }

  HtmlText _html;
};

}  // namespace

std::unique_ptr<Document> parse_html(std::string bytes, const std::string& name) {
  return std::make_unique<Page>(std::move(bytes), name);
}

}  // namespace zoo::nmt
