#pragma once

#include "plugins/nmt/translator.h"
#include "zoo/predictor.h"

namespace zoo::nmt {

std::unique_ptr<Predictor> make_predictor(Translator translator, bool writes_scores);

}  // namespace zoo::nmt
