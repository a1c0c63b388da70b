#include "plugins/nmt/glossary/settings.h"

#include <stdexcept>

#include "plugins/common/settings.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {

void TermSettings::declare(const SettingBinder& bind) {
  using common::text_or;
  using enum Matching::Case;
  const SettingBinder decode = bind.in(Scope::Inference);
  const SettingBinder with_glossary = decode.only_with("decode.glossary");
  decode(patterns, text_or("none", "decode.patterns",
                           "A regular expression for placeholders of your own; join several with |."));
  decode(glossary, Setting::path("decode.glossary", "Terms and their translations, as TSV, CSV or TBX."));
  with_glossary(glossary_languages,
                text_or("auto", "decode.glossary_languages",
                        "The source's and the target's in the glossary, as en,de: its columns or TBX's tags.")
                    .list());
  with_glossary.choice(inflects, "decode.term_forms", {{"given", false}, {"inflected", true}},
                       "A term's translation comes out as it is given, or the model may change its endings.");
  decode(banned, text_or("none", "decode.banned", "Words and phrases that must not appear.").list());
  decode.choice(matching.letter_case, "decode.term_case",
                {{"capitals", Capitals}, {"exact", Exact}, {"any", Any}},
                "Which letters of a term or a banned word must match in case: its capitals, all or none.");
  decode.choice(matching.allows_ending, "decode.term_match", {{"whole", false}, {"start", true}},
                "A term or a banned word matches whole words, or also the start of a longer one.");
  decode(target_prefix, text_or("none", "decode.target_prefix",
                                "Each line's translation starts with this, which may end within a word."));
  bind.in(Scope::Run)(term_share, common::share("data.term_share", "0",
                                                "Share of training pairs that show the model some words of "
                                                "their target, so that it learns to use a glossary."));
}

std::string TermSettings::start() const {
  if (!target_prefix) return "";
  const std::string text = tidy(*target_prefix);
  return !text.empty() && target_prefix->ends_with(' ') ? text + ' ' : text;
}

std::optional<Pattern> own_placeholders(const Settings& settings) {
  static const Pattern single_byte(R"((?<!\\)(?:\\\\)*+\\C)");
  if (!settings.has("decode.patterns")) return std::nullopt;
  const std::string& expression = settings.text("decode.patterns");
  const std::string place = cat(settings.locate("decode.patterns"), ": ", quote(expression));
  if (!single_byte.find_all(expression).empty()) {
    throw InputError(place + R"( has \C, which would cut a character in two. Write \\ for a backslash.)");
  }
  try {
    return Pattern("(?s)" + expression);
  } catch (const std::logic_error&) {
    throw InputError(place +
                     " is no regular expression in Perl's syntax. Put \\ before a sign such as ( or [ that "
                     "stands for itself.");
  }
}

void check_term_settings(const Settings& settings, Problems& problems) {
  const auto terms = read_settings<TermSettings>(settings);
  if (!terms.glossary_languages.empty() && terms.glossary_languages.size() != 2) {
    problems.add(settings.locate("decode.glossary_languages") + ": give two, the source's and the target's.");
  }
  static const Pattern like_a_path(R"((?i)^\.{0,2}/|\.(?:txt|csv|tsv|lst)$)");
  for (const std::string& word : terms.banned) {
    if (like_a_path.find_all(tidy(word)).empty()) continue;
    problems.add(cat(settings.locate("decode.banned"), ": ", quote(word),
                     " looks like a file. Give the words themselves, with commas or as a list in a config."));
  }
  for (const char* key : {"decode.term_case", "decode.term_match"}) {
    const auto& [setting, values, origin] = settings.entry(key);
    if (!terms.glossary && terms.banned.empty() && origin.is_users() && values[0] != setting.default_value) {
      problems.add(settings.locate(key) + ": has no effect without decode.glossary or decode.banned.");
    }
  }
}

void check_terms_in_training(const Settings& settings, Problems& problems) {
  for (const char* key : {"decode.glossary", "decode.target_prefix"}) {
    if (settings.has(key)) {
      problems.add(settings.locate(key) +
                   ": is not stored with a model. Give it to zoo predict, eval or serve.");
    }
  }
}

}  // namespace zoo::nmt
