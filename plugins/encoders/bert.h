#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "zoo/components.h"

// BERT, RoBERTa and XLM-R, as in BackboneKind.

namespace zoo::encoders {

std::shared_ptr<Backbone> create_bert(std::string_view config);
void import_bert_weights(ForeignModel& model, const std::string& prefix);

}  // namespace zoo::encoders
