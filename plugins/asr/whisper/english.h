#pragma once

#include <map>
#include <string>

namespace zoo::asr {

/// What Whisper's English normaliser makes of a text, so that error rates compare with published ones: lower
/// case, no asides, fillers, contractions or punctuation, numbers in digits, and American spelling.
std::string normalise_english(const std::string& text,
                              const std::map<std::string, std::string, std::less<>>& spellings);

/// The part of that which turns "twenty one dollars" into "$21". `text` is in lower case.
std::string write_numbers(const std::string& text);

}  // namespace zoo::asr
