#pragma once

#include "zoo/importer.h"

namespace zoo::asr {

Exporter whisper_exporter();

}  // namespace zoo::asr
