#pragma once

#include "zoo/family.h"

namespace zoo::asr {

inline const std::string vocabulary_asset = "text.vocabulary";

/// Learns the vocabulary, unless it is inherited.
Assets prepare_assets(const Settings& settings, const Inputs& train, const Assets* inherited);

std::unique_ptr<Task> make_task(const Context& context, const Assets& assets);

}  // namespace zoo::asr
