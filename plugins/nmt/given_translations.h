#pragma once

#include "zoo/family.h"

namespace zoo::nmt {

/// `file` has a translation for each source line of all the corpora, as text or as zoo's JSON Lines.
GivenPredictions open_translations(const Settings& settings, const Inputs& inputs, const InputFile& file);

}  // namespace zoo::nmt
