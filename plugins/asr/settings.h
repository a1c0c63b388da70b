#pragma once

#include "models/speech/recogniser.h"
#include "plugins/asr/features.h"
#include "zoo/family.h"

namespace zoo::asr {

inline constexpr double whisper_seconds = 30;

bool is_whisper(const Settings& settings);

FamilySpec family_spec();
std::vector<Preset> presets();

/// Reports values that are each valid but do not fit together.
void check_settings(const Settings& settings, Problems& problems);

Frontend make_frontend(const Settings& settings);
speech::Config network_config(const Settings& settings, std::int64_t vocabulary);

}  // namespace zoo::asr
