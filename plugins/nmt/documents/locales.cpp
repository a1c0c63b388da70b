#include "plugins/nmt/documents/locales.h"

#include <unicode/locid.h>

#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

std::string likely_script(icu::Locale locale) {
  UErrorCode status = U_ZERO_ERROR;
  locale.addLikelySubtags(status);
  return locale.getScript();
}

}  // namespace

std::string plain_code(const std::string& tag) {
  static const Pattern form(R"(^[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8}){0,3}\z)");
  if (form.find_all(tag).empty()) return "";
  const icu::Locale locale = icu::Locale::createCanonical(tag.c_str());
  const std::string script = likely_script(locale);
  const bool is_usual = script == likely_script(icu::Locale(locale.getLanguage()));
  return is_usual ? locale.getLanguage() : cat(locale.getLanguage(), '-', script);
}

bool is_same_language(std::string_view first, std::string_view second) {
  const std::string code = plain_code(std::string(first));
  return code.empty() ? !first.empty() && first == second : code == plain_code(std::string(second));
}

std::string language_name(const std::string& code) {
  icu::UnicodeString name;
  std::string text;
  return icu::Locale(code.c_str()).getDisplayName(icu::Locale::getEnglish(), name).toUTF8String(text);
}

std::string code_named(std::string_view name) {
  for (const char* const* code = icu::Locale::getISOLanguages(); *code != nullptr; ++code) {
    if (language_name(*code) == name) return plain_code(*code);
  }
  return "";
}

}  // namespace zoo::nmt
