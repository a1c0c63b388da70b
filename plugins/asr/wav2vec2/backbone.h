#pragma once

#include <string_view>

#include "models/speech/wav2vec2.h"
#include "zoo/components.h"

namespace zoo::asr {

/// From the text of Hugging Face's config.json. A variant that the network lacks is an InputError.
speech::Wav2Vec2Config read_wav2vec2_config(std::string_view text);

/// It takes samples as they were recorded, and standardises them itself if its checkpoint asks for that.
BackboneKind wav2vec2_backbone();

}  // namespace zoo::asr
