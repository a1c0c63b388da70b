#pragma once

#include <functional>
#include <span>
#include <stop_token>

#include "plugins/asr/live/settings.h"
#include "zoo/inputs.h"

namespace zoo::asr {

/// Hands on raw samples as they arrive, as 16 kHz mono, until the input ends or `stop` asks. They may follow
/// a WAV header. Any other kind of file is an InputError, and so is an empty one.
void read_raw_audio(const InputFile& input, const LiveSettings& settings, const std::stop_token& stop,
                    const std::function<void(std::span<const float>)>& deliver);

}  // namespace zoo::asr
