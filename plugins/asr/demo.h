#pragma once

#include "zoo/family.h"

namespace zoo::asr {

/// Tunes of a few notes, whose transcripts are the notes' names.
Demo write_demo_tunes(const std::filesystem::path& folder, std::uint64_t seed);

}  // namespace zoo::asr
