#pragma once

#include <string>
#include <string_view>

namespace zoo::nmt {

/// A language's shortest code, with its script if that is not the usual one: "de" for deu_Latn and de-AT, and
/// "zh-Hant" for zh-TW. It is empty for what is no tag.
std::string plain_code(const std::string& tag);

/// Whatever their regions.
bool is_same_language(std::string_view first, std::string_view second);

/// "German"
std::string language_name(const std::string& code);
/// The code of such a name, or "".
std::string code_named(std::string_view name);

}  // namespace zoo::nmt
