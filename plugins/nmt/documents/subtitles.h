#pragma once

#include <memory>
#include <string>

#include "plugins/nmt/documents/document.h"

namespace zoo::nmt {

/// The cues that a sentence spans are one unit, and share its translation.
std::unique_ptr<Document> parse_srt(std::string bytes, const std::string& name);
std::unique_ptr<Document> parse_vtt(std::string bytes, const std::string& name);

}  // namespace zoo::nmt
