#pragma once

#include "zoo/importer.h"

namespace zoo::nmt {

ImportedModel import_marian(ForeignModel& model);
ImportedModel import_t5(ForeignModel& model);

/// Adds what the checkpoint says of decoding to a model that has its vocabularies. Throws an InputError for
/// what the search cannot do.
void import_generation(ForeignModel& model, ImportedModel& imported);

}  // namespace zoo::nmt
