#include "plugins/nmt/model_languages.h"

#include <algorithm>

#include "plugins/nmt/documents/locales.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

LanguagePair own_languages(const Prefixer::Model& model, const DecodeSettings& decode) {
  if (decode.target_language) {
    return {plain_code(decode.source_language.value_or("")), plain_code(*decode.target_language)};
  }
  if (model.is_trained_here) return {};  // It may have learnt anything after its parent's prefix.
  return languages_of_task(decode.prefix.value_or(model.usual_task.value_or("")));
}

std::string chosen_locale(const Settings& settings, const char* key, const std::string& own) {
  if (!settings.has(key)) return own;
  std::string tag = settings.text(key);
  if (plain_code(tag).empty()) {
    throw InputError(
        cat(settings.locate(key), ": expected a tag such as de or pt-BR; found ", quote(tag), '.'));
  }
  if (!own.empty() && !is_same_language(tag, own)) {
    throw InputError(cat(settings.locate(key), ": only names a language, and the model's is ",
                         language_name(own),
                         ". To change that, give decode.prefix or decode.target_language."));
  }
  std::ranges::replace(tag, '_', '-');
  return tag;
}

}  // namespace

LanguagePair languages_of_task(const std::string& prefix) {
  const std::vector<std::string> words = split(prefix.substr(0, prefix.find(':')), ' ');
  if (words.size() != 4 || fold(words[0]) != "translate" || words[2] != "to") return {};
  return {code_named(words[1]), code_named(words[3])};
}

LanguagePair locales_of(const Prefixer::Model& model, const Settings& settings) {
  const LanguagePair own = own_languages(model, read_settings<DecodeSettings>(settings));
  return {chosen_locale(settings, "decode.source_locale", own.source),
          chosen_locale(settings, "decode.target_locale", own.target)};
}

}  // namespace zoo::nmt
