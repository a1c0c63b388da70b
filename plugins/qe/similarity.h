#pragma once

#include <memory>

#include "zoo/importer.h"

namespace zoo::qe {

/// Any encoder, with what sentence-transformers has stored beside it.
ImportedModel import_similarity(ForeignModel& model);

Assets prepare_similarity(const Assets* inherited);

/// The cosine of the two sentences' embeddings.
std::unique_ptr<Task> make_similarity_task(const Context& context, const Assets& assets);

}  // namespace zoo::qe
