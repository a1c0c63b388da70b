#pragma once

#include "plugins/asr/audio.h"
#include "zoo/inputs.h"

namespace zoo::asr {

struct Utterance {
  std::string id;
  Clip clip;
  std::optional<std::string> text;
  std::string speaker;  ///< Empty if unknown.
};

struct Listing {
  std::vector<Utterance> utterances;
  bool is_single_file = false;
};

/// Recognises a LibriSpeech folder, a Kaldi data folder, a NeMo manifest, a Common Voice table, a folder of
/// recordings or one recording by its look. No recording is opened.
Listing list_utterances(const InputFile& input);

}  // namespace zoo::asr
