#pragma once

#include <string>

namespace zoo::asr {

/// "english" for "en", as OpenAI spells them. What is no code of Whisper's stays as it is, as it does below.
std::string language_name(const std::string& code);

/// "de" for "de", "German" or "<|de|>".
std::string language_code(const std::string& text);

}  // namespace zoo::asr
