#pragma once

#include <string>
#include <string_view>

namespace zoo::asr {

/// The name that metrics give to `normalise`.
constexpr const char* normaliser_name = "nfc+lowercase+no_punctuation";

/// Composed and in lower case, with blanks for everything but letters, digits and apostrophes inside words.
std::string normalise(std::string_view text);

/// What joins two phrases: a blank, but nothing in Chinese and Japanese or after an empty text.
const char* blank_between(std::string_view before, std::string_view after);

/// By how much zlib shortens it, which is much if it repeats itself.
double compression_ratio(std::string_view text);

}  // namespace zoo::asr
