#pragma once

#include "plugins/asr/assets.h"
#include "zoo/family.h"

namespace zoo::asr {

/// For the networks with a decoder.
std::unique_ptr<Task> make_task(const Context& context, const Assets& assets);

}  // namespace zoo::asr
