#include "plugins/nmt/documents/po.h"

#include <algorithm>
#include <iomanip>
#include <optional>
#include <utility>

#include "plugins/nmt/documents/locales.h"
#include "plugins/nmt/documents/message.h"
#include "plugins/nmt/documents/po_reader.h"
#include "plugins/nmt/documents/text_document.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

/// In quotes. Text of several lines has them each on their own, as gettext writes it.
std::string po_string(std::string_view text, const std::string& line_end) {
  constexpr std::string_view special = "\a\b\f\n\r\t\v\\\"";
  constexpr std::string_view letters = "abfnrtv\\\"";
  const std::string next_line = '"' + line_end + '"';
  std::string result = text.find('\n') < text.size() - 1 ? '"' + next_line : "\"";
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (const std::size_t at = special.find(text[i]); at != std::string_view::npos) {
      result += {'\\', letters[at]};
    } else if (static_cast<unsigned char>(text[i]) < 0x20) {
      result += cat('\\', std::oct, std::setfill('0'), std::setw(3), static_cast<int>(text[i]));
    } else {
      result += text[i];
    }
    if (text[i] == '\n' && i + 1 < text.size()) result += next_line;
  }
  return result + '"';
}

/// What a header's Plural-Forms says.
struct PluralForms {
  std::size_t count = 0;     // 0 if it does not say.
  std::size_t singular = 0;  // The form for one thing.
  bool singular_is_also_for_21 = false;
};

PluralForms plural_forms_of(std::string_view header) {
  static const Pattern count(R"(nplurals\s*=\s*\K[1-9]\b)");
  static const Pattern singular(R"(\bn\s*==\s*1[\s)]*\?\s*\K[0-9])");
  static const Pattern last_digit(R"(\bn\s*%\s*10\s*==\s*1\b)");
  const auto digit = [&](const Pattern& pattern) -> std::size_t {
    const std::vector<std::string_view> found = pattern.find_all(header);
    return found.empty() ? 0 : found[0][0] - '0';
  };
  return {digit(count), digit(singular), !last_digit.find_all(header).empty()};
}

class Catalogue : public TextDocument {
 public:
  Catalogue(std::string bytes, const std::string& file) : TextDocument(std::move(bytes), file) {
    std::size_t next = 0;
    Tally half_done;
    PoReader reader([&] { return next < lines().size() ? std::optional(lines()[next++]) : std::nullopt; },
                    file);
    while (std::optional<PoMessage> entry = reader.next()) {
      const auto is_empty = [](const std::string& translation) { return translation.empty(); };
      if (entry->is_header()) {
        _header = msgstr_of(*entry);
        _plurals = plural_forms_of(entry->translations[0]);
      } else if (std::ranges::all_of(entry->translations, is_empty)) {
        const std::size_t first_unit = units().size();
        Message singular(entry->id, *this, line(entry->line));
        Message plural(entry->plural_id.value_or(""), *this, line(entry->line));
        _open.push_back({std::move(*entry), std::move(singular), std::move(plural), first_unit,
                         units().size() - first_unit});
      } else if (std::ranges::any_of(entry->translations, is_empty)) {
        half_done.add([&] { return cat("at line ", entry->line); });
      }
    }
    half_done.report(file, "left as it is, with only some of its plural forms translated", "message");
  }

 private:
  struct Untranslated {
    PoMessage entry;
    Message singular;
    Message plural;
    std::size_t first_unit;
    std::size_t unit_count;
  };

  std::string_view line(std::int64_t number) const { return lines()[number - 1]; }

  std::string_view msgstr_of(const PoMessage& entry) const {
    return spanning(line(entry.translation_line), line(entry.last_line));
  }

  std::vector<Edit> edits(Translations translations, const std::string& language) const override {
    std::vector<Edit> result;
    for (const Untranslated& open : _open) {
      const Translations own = translations.subspan(open.first_unit, open.unit_count);
      if (!any_is_translated(own)) continue;
      if (!std::ranges::all_of(own, &TranslatedUnit::is_remembered)) {
        mark(open.entry, review_note(own), result);
      }
      result.push_back({msgstr_of(open.entry), filled_in(open, translations)});
    }
    if (!_header.empty()) result.push_back({_header, header(!result.empty(), language)});
    return result;
  }

  std::string filled_in(const Untranslated& open, Translations translations) const {
    const std::string singular = po_string(open.singular.translated(translations), line_end());
    if (!open.entry.plural_id) return "msgstr " + singular;
    const std::string plural = po_string(open.plural.translated(translations), line_end());
    std::vector<std::string> forms(_plurals.count > 0 ? _plurals.count : open.entry.translations.size(),
                                   plural);
    // "One file" must not stand for 21 of them.
    const bool lacks_number = std::ranges::count(singular, '%') < std::ranges::count(plural, '%') ||
                              std::ranges::count(singular, '{') < std::ranges::count(plural, '{');
    if (forms.size() > 1 && _plurals.singular < forms.size() &&
        !(_plurals.singular_is_also_for_21 && lacks_number)) {
      forms[_plurals.singular] = singular;
    }
    for (std::size_t i = 0; i < forms.size(); ++i) forms[i] = cat("msgstr[", i, "] ", forms[i]);
    return join(forms, line_end());
  }

  void mark(const PoMessage& entry, const std::string& note, std::vector<Edit>& result) const {
    if (!note.empty()) result.push_back({line(entry.first_line).substr(0, 0), "# " + note + line_end()});
    if (entry.has_flag("fuzzy")) return;
    // Flags come after the other comments, and before the previous source.
    std::int64_t number = entry.first_line;
    while (number < entry.line && !line(number).starts_with("#,") && !line(number).starts_with("#|")) {
      ++number;
    }
    if (line(number).starts_with("#,")) {
      result.push_back({line(number).substr(1, 0), ", fuzzy"});
    } else {
      result.push_back({line(number).substr(0, 0), "#, fuzzy" + line_end()});
    }
  }

  /// The text is UTF-8 by now, and a template has blanks that msgfmt wants filled.
  std::string header(bool is_translated, const std::string& language) const {
    static const Pattern charset(R"(charset=\K(?!(?i)utf-8)[\w.:-]+)");
    static const Pattern other_charset("charset=(?!CHARSET)");
    static const Pattern no_language(R"("Language:\K ?(?:en(?:[_-]\w+)?)?(?=\\n))");
    static const Pattern own_language(R"("Language: *\K[A-Za-z_-]+(?=\\n))");
    static const Pattern no_plurals("nplurals=INTEGER; plural=EXPRESSION;");
    const auto is_ascii = [](unsigned char c) { return c < 0x80; };
    const bool was_converted =
        !std::ranges::all_of(text(), is_ascii) && !other_charset.find_all(_header).empty();
    std::string result =
        is_translated || was_converted ? charset.replace(_header, "UTF-8") : std::string(_header);
    if (!is_translated) return result;
    if (!language.empty()) {
      // A template may have the language of its messages.
      for (const std::string_view own : own_language.find_all(_header)) {
        if (is_same_language(own, language) || is_same_language(own, "en")) continue;
        throw InputError(cat(name(), " is for ", quote(own), ", and this command writes ", quote(language),
                             ". Choose another model, or correct its Language."));
      }
      result = no_language.replace(result, ' ' + join(split(language, '-'), "_"));
    }
    if (!no_plurals.find_all(result).empty()) {
      warn(name(),
           " does not say how its language forms plurals, so it gets English's two forms. For others, ",
           "translate the catalogue that msginit makes of it.");
    }
    return no_plurals.replace(result, "nplurals=2; plural=(n != 1);");
  }

  std::string_view _header;
  PluralForms _plurals;
  std::vector<Untranslated> _open;
};

}  // namespace

std::unique_ptr<Document> parse_po(std::string bytes, const std::string& name) {
  return std::make_unique<Catalogue>(std::move(bytes), name);
}

}  // namespace zoo::nmt
