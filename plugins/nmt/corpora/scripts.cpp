#include "plugins/nmt/corpora/scripts.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace zoo::nmt {
namespace {

/// One for all the scripts that a language mixes.
UScriptCode writing_system(UScriptCode script) {
  switch (script) {
    case USCRIPT_HIRAGANA:
    case USCRIPT_KATAKANA:
    case USCRIPT_JAPANESE:
    case USCRIPT_SIMPLIFIED_HAN:
    case USCRIPT_TRADITIONAL_HAN:
      return USCRIPT_HAN;
    case USCRIPT_KOREAN:
      return USCRIPT_HANGUL;
    case USCRIPT_INHERITED:
      return USCRIPT_COMMON;
    default:
      return script;
  }
}

struct ScriptRun {
  UScriptCode script;
  std::u32string_view letters;
};

std::vector<ScriptRun> script_runs(std::u32string_view text) {
  std::vector<ScriptRun> runs;
  UScriptCode last = USCRIPT_COMMON;
  for (std::size_t i = 0, begin = 0; i <= text.size(); ++i) {
    UErrorCode ignored = U_ZERO_ERROR;
    const UScriptCode script =
        i < text.size() ? writing_system(uscript_getScript(static_cast<UChar32>(text[i]), &ignored))
                        : USCRIPT_COMMON;
    if (script == last) continue;
    if (last != USCRIPT_COMMON) runs.push_back({last, text.substr(begin, i - begin)});
    begin = i;
    last = script;
  }
  return runs;
}

}  // namespace

UScriptCode main_script(std::u32string_view text, std::u32string_view translation) {
  const std::vector<ScriptRun> runs = script_runs(text);
  if (runs.empty()) return USCRIPT_COMMON;
  if (std::ranges::count(runs, runs[0].script, &ScriptRun::script) == std::ssize(runs)) return runs[0].script;
  std::map<UScriptCode, std::pair<std::size_t, std::size_t>>
      weights;  // Of its own words, and of shared ones.
  for (const auto& [script, letters] : runs) {
    auto& [own, shared] = weights[script];
    const std::size_t letters_per_sign = script == USCRIPT_HAN || script == USCRIPT_HANGUL ? 3 : 1;
    (translation.find(letters) == std::u32string_view::npos ? own : shared) +=
        letters_per_sign * letters.size();
  }
  return std::ranges::max_element(weights, {}, [](const auto& entry) { return entry.second; })->first;
}

std::optional<UScriptCode> script_named(const std::string& name) {
  const std::int32_t code = u_getPropertyValueEnum(UCHAR_SCRIPT, name.c_str());
  if (code == UCHAR_INVALID_CODE) return std::nullopt;
  return writing_system(static_cast<UScriptCode>(code));
}

}  // namespace zoo::nmt
