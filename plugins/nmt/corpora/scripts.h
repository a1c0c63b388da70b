#pragma once

#include <unicode/uscript.h>

#include <optional>
#include <string>
#include <string_view>

namespace zoo::nmt {

/// The script of most of the letters, or USCRIPT_COMMON if there are none. Words that the translation has
/// too, as names and placeholders, count only if there are no others. Kana count as Han.
UScriptCode main_script(std::u32string_view text, std::u32string_view translation);

/// By Unicode's name or code: "Cyrillic", "Cyrl".
std::optional<UScriptCode> script_named(const std::string& name);

}  // namespace zoo::nmt
