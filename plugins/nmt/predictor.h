#pragma once

#include "plugins/nmt/translator.h"
#include "zoo/predictor.h"

namespace zoo::nmt {

/// It refers to `network` and `translator`.
std::unique_ptr<Predictor> make_predictor(const transformer::EncoderDecoder& network,
                                          const Translator& translator, bool writes_scores);

}  // namespace zoo::nmt
