#pragma once

#include "zoo/family.h"

namespace zoo::nmt {

/// For `vocab.add`: extends the vocabularies among a parent's assets.
void add_tokens(const Settings& settings, const Inputs& train, Assets& assets);

}  // namespace zoo::nmt
