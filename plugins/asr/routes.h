#pragma once

#include <vector>

#include "zoo/route.h"

namespace zoo::asr {

/// OpenAI's POST /v1/audio/transcriptions and /v1/audio/translations.
std::vector<Route> openai_routes();

}  // namespace zoo::asr
