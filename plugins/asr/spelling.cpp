#include "plugins/asr/spelling.h"

#include "plugins/asr/text.h"
#include "zoo/pattern.h"
#include "zoo/unicode.h"

namespace zoo::asr {

std::string target_text(const std::string& transcript, bool normalises, bool is_whisper) {
  if (normalises) return normalise(transcript);
  // Many corpora are all in capitals, which Whisper's vocabulary spells almost letter by letter.
  static const Pattern small_letter(R"(\p{Ll})");
  std::string text = tidy(transcript);
  const bool is_lowered = is_whisper && small_letter.find_all(text).empty();
  return is_lowered ? to_utf8(lower_case(to_code_points(text))) : text;
}

}  // namespace zoo::asr
