#pragma once

#include <span>
#include <string>

#include "models/search/phrase_bias.h"
#include "plugins/asr/words/lexicon.h"

namespace zoo::asr {

/// Favours each hot word as it is written, in small letters, in capitals, and with capital initials. It warns
/// of those that the model cannot write, and throws an InputError if that is all of them.
search::PhraseBias hot_word_bias(std::span<const std::string> hot_words, const Lexicon& lexicon,
                                 double weight);

}  // namespace zoo::asr
