#pragma once

#include <functional>
#include <string>

#include "zoo/family.h"

namespace zoo::asr {

inline const std::string vocabulary_asset = "text.vocabulary";

/// Throws an InputError if it is missing.
const std::string& stored_asset(const Assets& assets, const std::string& name);

/// An utterance without one has "".
void for_each_transcript(const Inputs& inputs, const std::function<void(const std::string&)>& visit);

/// For a network with a decoder: learns the vocabulary, unless it is inherited.
Assets prepare_assets(const Settings& settings, const Inputs& train, const Assets* inherited);

}  // namespace zoo::asr
