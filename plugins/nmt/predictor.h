#pragma once

#include "plugins/nmt/translator.h"
#include "zoo/predictor.h"

namespace zoo::nmt {

/// For lines, or for documents if the settings or the inputs' endings say so. It copies what it needs.
std::unique_ptr<Predictor> make_predictor(Translator translator, const Settings& settings);

}  // namespace zoo::nmt
