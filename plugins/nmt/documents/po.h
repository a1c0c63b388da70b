#pragma once

#include <memory>
#include <string>

#include "plugins/nmt/documents/document.h"

namespace zoo::nmt {

/// A gettext catalogue or template. Its empty translations are filled in, and marked fuzzy.
std::unique_ptr<Document> parse_po(std::string bytes, const std::string& name);

}  // namespace zoo::nmt
