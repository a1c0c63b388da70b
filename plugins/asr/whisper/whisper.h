#pragma once

#include "plugins/asr/transcriber.h"
#include "plugins/asr/whisper/conventions.h"
#include "zoo/importer.h"

namespace zoo::asr {

ImportedModel import_whisper(ForeignModel& model);

/// It refers to the network and the conventions.
std::unique_ptr<Transcriber> make_whisper_transcriber(const speech::Recogniser& network,
                                                      Vocabulary vocabulary,
                                                      const WhisperConventions& conventions,
                                                      const Settings& settings);

}  // namespace zoo::asr
