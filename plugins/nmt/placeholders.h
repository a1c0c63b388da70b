#pragma once

#include "plugins/nmt/passage.h"
#include "zoo/pattern.h"

namespace zoo::nmt {

/// A tidy line, with its printf, brace and ICU forms, tags, entities, addresses and code as spans.
Passage find_placeholders(std::string_view line);

/// The same passage with the pattern's matches as spans too. Each takes in the spans that it overlaps.
Passage with_matches(const Passage& passage, const Pattern& pattern);

/// Whether the translation has each of the source's spans once, in order where that matters, and no
/// placeholder of its own making.
bool is_intact(std::string_view translation, const Passage& source);

}  // namespace zoo::nmt
