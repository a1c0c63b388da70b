#include "plugins/asr/transcript.h"

#include "plugins/asr/text.h"

namespace zoo::asr {

void Recognition::append_to(std::string& text) const {
  for (const Phrase& phrase : phrases) (text += blank_between(text, phrase.text)) += phrase.text;
}

}  // namespace zoo::asr
