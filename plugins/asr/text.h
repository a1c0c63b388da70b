#pragma once

#include <string>
#include <string_view>

namespace zoo::asr {

/// The name that metrics give to `normalise`.
constexpr const char* normaliser_name = "nfc+lowercase+no_punctuation";

/// Composed and in lower case, with blanks for everything but letters, digits and apostrophes inside words.
std::string normalise(std::string_view text);

}  // namespace zoo::asr
