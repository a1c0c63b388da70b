#pragma once

#include <memory>
#include <string>

#include "plugins/nmt/documents/document.h"

namespace zoo::nmt {

/// A table of strings, nested in any way. Keys, and notes for translators, stay as they are.
std::unique_ptr<Document> parse_json(std::string bytes, const std::string& name);

}  // namespace zoo::nmt
