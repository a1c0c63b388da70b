#pragma once

#include "plugins/nmt/passage.h"

namespace zoo::nmt {

/// A tidy line, with its printf, brace and ICU forms, tags, entities, addresses and code as spans.
Passage find_placeholders(std::string_view line);

/// Whether the translation has each of the source's spans once, in order where that matters, and no
/// placeholder of its own making.
bool is_intact(std::string_view translation, const Passage& source);

}  // namespace zoo::nmt
