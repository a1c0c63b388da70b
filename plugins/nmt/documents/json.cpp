#include "plugins/nmt/documents/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "plugins/nmt/documents/message.h"
#include "plugins/nmt/documents/text_document.h"
#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

bool names_message(std::string_view key) {
  return key == "message" || key == "defaultMessage";
}

/// As browser extensions and FormatJS have it: {"message": "Hello", "description": "A note for translators"}.
bool is_described_message(const nlohmann::json& entry) {
  if (!entry.is_object()) return false;
  const std::size_t notes = entry.count("description") + entry.count("placeholders") + entry.count("id");
  return entry.count("message") + entry.count("defaultMessage") == 1 && entry.size() == notes + 1;
}

class StringTable : public TextDocument {
 public:
  StringTable(std::string bytes, const std::string& file) : TextDocument(std::move(bytes), file) {
    // The parser tells no places, but what it has accepted is easy to walk through.
    static const Pattern tokens(R"("(?:[^"\\]++|\\.)*+"(?:\s*+:)?|[{}\[\]])");
    const nlohmann::json table = parsed();
    const bool has_notes = std::ranges::all_of(table, is_described_message);
    std::vector<bool> is_text{true};  // For the value that comes next, in each open container.
    std::string key;
    for (const std::string_view token : tokens.find_all(text())) {
      if (token == "{" || token == "[") {
        is_text.push_back(is_text.back());
      } else if (token == "}" || token == "]") {
        is_text.pop_back();
      } else if (token.ends_with(':')) {
        key = string_of(token.substr(0, token.size() - 1));
        const bool is_note = key.starts_with('@') || key == "$schema" ||
                             (has_notes && is_text.size() == 3 && !names_message(key));
        is_text.back() = is_text[is_text.size() - 2] && !is_note;
      } else if (is_text.back()) {
        _strings.emplace_back(token, Message(string_of(token), *this, token));
      } else if (key == "@@locale") {
        _locale = token;
      }
    }
  }

 private:
  static std::string string_of(std::string_view token) {
    return nlohmann::json::parse(token).get<std::string>();
  }

  nlohmann::json parsed() const {
    try {
      nlohmann::json table = nlohmann::json::parse(text());
      if (table.is_structured()) return table;
    } catch (const nlohmann::json::exception& error) {
      const std::string_view what = error.what();
      throw InputError(cat(name(), " is not JSON: ", what.substr(what.find(' ') + 1, 200), '.'));
    }
    throw InputError(name() + R"( is no table of strings, such as {"greeting": "Hello"}.)");
  }

  std::vector<Edit> edits(Translations translations, const std::string& language) const override {
    std::vector<Edit> result;
    for (const auto& [token, message] : _strings) {
      if (!any_is_translated(message.own(translations))) continue;
      result.push_back({token, nlohmann::json(message.translated(translations)).dump()});
    }
    if (!_locale.empty() && !language.empty()) {
      result.push_back({_locale, nlohmann::json(join(split(language, '-'), "_")).dump()});
    }
    return result;
  }

  std::vector<std::pair<std::string_view, Message>> _strings;
  std::string_view _locale;  // Flutter's ARB files name theirs.
};

}  // namespace

std::unique_ptr<Document> parse_json(std::string bytes, const std::string& name) {
  return std::make_unique<StringTable>(std::move(bytes), name);
}

}  // namespace zoo::nmt
