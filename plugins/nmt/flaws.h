#pragma once

#include <string_view>

#include "plugins/nmt/segments.h"
#include "plugins/nmt/translation.h"

namespace zoo::nmt {

/// Flags what looks wrong with the first candidate. See Vocabularies::length_ratio.
void flag_flaws(const Segment& segment, double length_ratio, Translation& translation);

/// Whether its flags say that text may be missing.
bool is_partial(const Translation& translation);

/// Whether `text` has a word of `marked` with only its unknown token left out: "pfel" for "⁇pfel".
bool has_remains(std::string_view text, std::string_view marked);

}  // namespace zoo::nmt
