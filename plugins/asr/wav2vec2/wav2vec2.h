#pragma once

#include <memory>
#include <string>

#include "zoo/family.h"
#include "zoo/importer.h"

namespace zoo::asr {

/// The checkpoint's config.json.
inline const std::string backbone_asset = "backbone.json";

ImportedModel import_wav2vec2(ForeignModel& model);

/// Fits the alphabet, inherited or new, to the transcripts.
Assets prepare_wav2vec2_assets(const Settings& settings, const Inputs& train, const Assets* inherited);

/// The backbone with a CTC head.
std::unique_ptr<Task> make_wav2vec2_task(const Context& context, const Assets& assets);

}  // namespace zoo::asr
