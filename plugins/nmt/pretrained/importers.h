#pragma once

#include "zoo/importer.h"

namespace zoo::nmt {

ImportedModel import_marian(ForeignModel& model);
ImportedModel import_t5(ForeignModel& model);

}  // namespace zoo::nmt
