#include "plugins/asr/whisper/languages.h"

#include <algorithm>
#include <array>

#include "zoo/text.h"

namespace zoo::asr {
namespace {

struct Language {
  std::string_view code;
  std::string_view name;
};

/// A language's other names follow all the usual ones.
constexpr auto language_names =
    std::to_array<Language>({{"af", "afrikaans"},      {"am", "amharic"},     {"ar", "arabic"},
                             {"as", "assamese"},       {"az", "azerbaijani"}, {"ba", "bashkir"},
                             {"be", "belarusian"},     {"bg", "bulgarian"},   {"bn", "bengali"},
                             {"bo", "tibetan"},        {"br", "breton"},      {"bs", "bosnian"},
                             {"ca", "catalan"},        {"cs", "czech"},       {"cy", "welsh"},
                             {"da", "danish"},         {"de", "german"},      {"el", "greek"},
                             {"en", "english"},        {"es", "spanish"},     {"et", "estonian"},
                             {"eu", "basque"},         {"fa", "persian"},     {"fi", "finnish"},
                             {"fo", "faroese"},        {"fr", "french"},      {"gl", "galician"},
                             {"gu", "gujarati"},       {"ha", "hausa"},       {"haw", "hawaiian"},
                             {"he", "hebrew"},         {"hi", "hindi"},       {"hr", "croatian"},
                             {"ht", "haitian creole"}, {"hu", "hungarian"},   {"hy", "armenian"},
                             {"id", "indonesian"},     {"is", "icelandic"},   {"it", "italian"},
                             {"ja", "japanese"},       {"jw", "javanese"},    {"ka", "georgian"},
                             {"kk", "kazakh"},         {"km", "khmer"},       {"kn", "kannada"},
                             {"ko", "korean"},         {"la", "latin"},       {"lb", "luxembourgish"},
                             {"ln", "lingala"},        {"lo", "lao"},         {"lt", "lithuanian"},
                             {"lv", "latvian"},        {"mg", "malagasy"},    {"mi", "maori"},
                             {"mk", "macedonian"},     {"ml", "malayalam"},   {"mn", "mongolian"},
                             {"mr", "marathi"},        {"ms", "malay"},       {"mt", "maltese"},
                             {"my", "myanmar"},        {"ne", "nepali"},      {"nl", "dutch"},
                             {"nn", "nynorsk"},        {"no", "norwegian"},   {"oc", "occitan"},
                             {"pa", "punjabi"},        {"pl", "polish"},      {"ps", "pashto"},
                             {"pt", "portuguese"},     {"ro", "romanian"},    {"ru", "russian"},
                             {"sa", "sanskrit"},       {"sd", "sindhi"},      {"si", "sinhala"},
                             {"sk", "slovak"},         {"sl", "slovenian"},   {"sn", "shona"},
                             {"so", "somali"},         {"sq", "albanian"},    {"sr", "serbian"},
                             {"su", "sundanese"},      {"sv", "swedish"},     {"sw", "swahili"},
                             {"ta", "tamil"},          {"te", "telugu"},      {"tg", "tajik"},
                             {"th", "thai"},           {"tk", "turkmen"},     {"tl", "tagalog"},
                             {"tr", "turkish"},        {"tt", "tatar"},       {"uk", "ukrainian"},
                             {"ur", "urdu"},           {"uz", "uzbek"},       {"vi", "vietnamese"},
                             {"yi", "yiddish"},        {"yo", "yoruba"},      {"yue", "cantonese"},
                             {"zh", "chinese"},        {"my", "burmese"},     {"ca", "valencian"},
                             {"nl", "flemish"},        {"ht", "haitian"},     {"lb", "letzeburgesch"},
                             {"ps", "pushto"},         {"pa", "panjabi"},     {"ro", "moldavian"},
                             {"ro", "moldovan"},       {"si", "sinhalese"},   {"es", "castilian"},
                             {"zh", "mandarin"},       {"jw", "jv"},          {"no", "nb"}});

}  // namespace

std::string language_name(const std::string& code) {
  const auto* const found = std::ranges::find(language_names, code, &Language::code);
  return found == language_names.end() ? code : std::string(found->name);
}

std::string language_code(const std::string& text) {
  const std::string name =
      fold(text.starts_with("<|") && text.ends_with("|>") ? text.substr(2, text.size() - 4) : text);
  const auto* const found = std::ranges::find(language_names, name, &Language::name);
  return found == language_names.end() ? name : std::string(found->code);
}

}  // namespace zoo::asr
