#pragma once

#include "plugins/asr/transcriber.h"
#include "plugins/asr/whisper/conventions.h"
#include "zoo/importer.h"

namespace zoo::asr {

ImportedModel import_whisper(ForeignModel& model);

/// It refers to the network and the conventions. Once a model is trained further, its makers' language and
/// task no longer hold.
std::unique_ptr<Transcriber> make_whisper_transcriber(const speech::Recogniser& network,
                                                      Vocabulary vocabulary,
                                                      const WhisperConventions& conventions,
                                                      const Settings& settings, bool is_as_pretrained);

/// Fine-tuned on single utterances, Whisper tends to stop at the end of one, and nothing tells that more
/// followed. This hears a stretch with few words again in halves, and keeps those if they say more.
std::unique_ptr<Transcriber> with_rechecks(std::unique_ptr<Transcriber> transcriber);

}  // namespace zoo::asr
