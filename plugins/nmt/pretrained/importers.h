#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "zoo/importer.h"

namespace zoo::nmt {

ImportedModel import_bart(ForeignModel& model);
/// NLLB too, which differs only in its tokenizer.
ImportedModel import_m2m100(ForeignModel& model);
ImportedModel import_marian(ForeignModel& model);
ImportedModel import_t5(ForeignModel& model);

/// Adds what the checkpoint says of decoding to a model that has its vocabularies. Throws an InputError for
/// what the search cannot do.
void import_generation(ForeignModel& model, ImportedModel& imported, bool opens_with_language = false);

/// The sizes and the activation of a model with BART's layers.
SettingValues bart_layer_settings(const nlohmann::json& config, const char* usual_activation);
/// A tied matrix may be stored under any of its names.
at::Tensor first_tensor(ForeignModel& model, const std::vector<std::string>& names);

/// FLAN-T5, MADLAD, M2M100, NLLB and BART.
std::vector<Preset> further_presets();

}  // namespace zoo::nmt
